import type { CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import { definition, type fields } from "../../kinds/memory-store/definition";
import { QoderResource } from "./resource";
import type { Metadata, ResourceArgs, Shape } from "./resource";

export interface MemoryStoreArgs extends ResourceArgs {
  /**
   * The name shown in the console. It need not be unique.
   *
   * @default the resource's name
   */
  name?: Input<string>;
  /** What the store holds. Qoder puts this into the prompt of each agent that mounts it. */
  description?: Input<string>;
  /** Up to 15 labels. Only the keys given here are managed. */
  metadata?: Metadata;
  /**
   * How the store is removed. `delete` erases its memories and their history; an archived store cannot be brought back.
   *
   * @default "archive"
   */
  onDelete?: Input<"archive" | "delete">;
  /**
   * Allows removing the store while it contains memories that this stack does not declare.
   * Apply it before the run that removes or replaces the resource.
   *
   * @default false
   */
  forceDestroy?: Input<boolean>;
}

const shape: Shape<typeof fields, MemoryStoreArgs, MemoryStore> = {
  ...definition,
  computed: { entryCount: true, totalSize: true, updatedAt: true },
};

/**
 * Notes that agents keep from one session to the next. Every change is made in place.
 *
 * Pulumi cannot create the agents' memories again, so removing a store that has any needs `forceDestroy`.
 */
export class MemoryStore extends QoderResource {
  /** The name shown in the console. */
  declare readonly name: Output<string>;
  /** What the store holds, or "". */
  declare readonly description: Output<string>;
  /** The declared metadata keys. For `MemoryStore.get`, all of them. */
  declare readonly metadata: Output<Record<string, string>>;
  /** How many memories it held when it was last read. */
  declare readonly entryCount: Output<number>;
  /** Their size in bytes. */
  declare readonly totalSize: Output<number>;
  /** When the store was last changed, in RFC 3339. */
  declare readonly updatedAt: Output<string>;

  constructor(name: string, args?: MemoryStoreArgs, opts?: CustomResourceOptions) {
    super(shape, name, args, opts);
  }

  /** Reads a store that this stack does not own. Fails if it is missing or archived. */
  static get(name: string, id: Input<string>, opts?: CustomResourceOptions): MemoryStore {
    return new MemoryStore(name, {}, { ...opts, id });
  }
}
