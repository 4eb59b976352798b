import type { CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import { ANY, checkOptions } from "../../core/options";
import { definition, type fields } from "../../kinds/memory/definition";
import { QoderResource } from "./resource";
import type { Metadata, ResourceArgs, Shape } from "./resource";

export interface MemoryArgs extends ResourceArgs {
  /** The store that holds it. Changing it replaces the memory. */
  memoryStoreId: Input<string>;
  /** Its place in the store, such as `notes/style.md`. It is not a path on your disk. Changing it replaces the memory. */
  path: Input<string>;
  /** The text, up to 100 KB. Qoder keeps every earlier text readable until it is redacted. */
  content: Input<string>;
  /** Up to 15 labels. Only the keys given here are managed. */
  metadata?: Metadata;
  /**
   * Allows deleting the memory after an agent or a person has edited its text.
   * Apply it before the run that removes or replaces the resource.
   *
   * @default false
   */
  forceDestroy?: Input<boolean>;
}

const shape: Shape<typeof fields, MemoryArgs, Memory> = {
  ...definition,
  computed: { version: true, updatedAt: true },
  parentField: "memoryStoreId",
};

/**
 * One note in a memory store. Agents that mount the store read it as a file, and may edit it. Such an edit is drift,
 * or a conflict if the program changes the text too.
 *
 * @example
 * // Writes the text once, and then leaves it to the agents.
 * new qoder.Memory(
 *   "style",
 *   { memoryStoreId: store.id, path: "notes/style.md", content: "Prefer short sentences." },
 *   { ignoreChanges: ["content"] },
 * );
 */
export class Memory extends QoderResource {
  /** The store that holds it. */
  declare readonly memoryStoreId: Output<string>;
  /** Its place in the store. */
  declare readonly path: Output<string>;
  /** The text, as it was last read or written. */
  declare readonly content: Output<string>;
  /** The declared metadata keys. For `Memory.get`, all of them. */
  declare readonly metadata: Output<Record<string, string>>;
  /** It starts at 1, and grows with each write. */
  declare readonly version: Output<number>;
  /** When the memory was last changed, in RFC 3339. */
  declare readonly updatedAt: Output<string>;

  constructor(name: string, args: MemoryArgs, opts?: CustomResourceOptions) {
    super(shape, name, args, opts);
  }

  /** Reads a memory that this stack does not own, from its store. Fails if it is missing. */
  static get(
    name: string,
    id: Input<string>,
    where: { memoryStoreId: Input<string> },
    opts?: CustomResourceOptions,
  ): Memory {
    checkOptions(name, where ?? {}, { memoryStoreId: ANY });
    return new Memory(name, { memoryStoreId: where?.memoryStoreId } as MemoryArgs, { ...opts, id });
  }
}
