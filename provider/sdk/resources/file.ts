import type { CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import { definition, type fields } from "../../kinds/file/definition";
import { withAbsolutePath } from "./inputs";
import { QoderResource } from "./resource";
import type { Metadata, ResourceArgs, Shape } from "./resource";

export interface FileArgs extends ResourceArgs {
  /** A file of up to 5 MB. Changing its content replaces the upload; its place, times and line ends do not count. */
  path: Input<string>;
  /**
   * The name to upload it under, up to 255 bytes. Changing it replaces the upload.
   *
   * @default the name that the file had when it was uploaded
   */
  name?: Input<string>;
  /** Up to 15 labels. Changing them replaces the upload. */
  metadata?: Metadata;
  /** A file cannot be archived. */
  onDelete?: Input<"delete">;
  /**
   * Allows deleting the file while a deployment outside this stack uses it.
   * Apply it before the run that removes or replaces the resource.
   *
   * @default false
   */
  forceDestroy?: Input<boolean>;
}

const shape: Shape<typeof fields, FileArgs, File> = {
  ...definition,
  computed: { contentHash: true, filename: true, mimeType: true, sizeBytes: true },
  prepare: withAbsolutePath,
};

/**
 * An uploaded file, which a deployment can mount. Qoder can neither change it nor give its content back, so `adoptId`
 * compares only the size. A Git LFS pointer is refused.
 */
export class File extends QoderResource {
  /** The name that it was uploaded under. */
  declare readonly name: Output<string>;
  /** That name as the service tidied it. */
  declare readonly filename: Output<string>;
  /** The declared metadata keys. For `File.get`, all of them. */
  declare readonly metadata: Output<Record<string, string>>;
  /** A hash of the content. For `File.get`, "". */
  declare readonly contentHash: Output<string>;
  /** The media type that the service recorded. */
  declare readonly mimeType: Output<string>;
  /** The size in bytes. */
  declare readonly sizeBytes: Output<number>;

  constructor(name: string, args: FileArgs, opts?: CustomResourceOptions) {
    super(shape, name, args, opts);
  }

  /** Reads a file that this stack does not own. Fails if it is missing. */
  static get(name: string, id: Input<string>, opts?: CustomResourceOptions): File {
    return new File(name, {} as FileArgs, { ...opts, id });
  }
}
