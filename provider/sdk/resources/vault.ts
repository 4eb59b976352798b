import type { CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import { definition, type fields } from "../../kinds/vault/definition";
import { QoderResource } from "./resource";
import type { Metadata, ResourceArgs, Shape } from "./resource";

export interface VaultArgs extends ResourceArgs {
  /**
   * The name shown in the console, up to 255 characters. Changing it replaces the vault, and so needs `--replace`.
   *
   * @default the name that the resource had when the vault was made
   */
  displayName?: Input<string>;
  /** Up to 15 labels. Changing them replaces the vault, and so needs `--replace`. */
  metadata?: Metadata;
  /**
   * How the vault is removed. Either way no session can use its credentials again, those added elsewhere included.
   *
   * @default "archive"
   */
  onDelete?: Input<"archive" | "delete">;
  /**
   * Allows removing the vault while it contains credentials that this stack does not declare.
   * Apply it before the run that removes or replaces the resource.
   *
   * @default false
   */
  forceDestroy?: Input<boolean>;
}

const shape: Shape<typeof fields, VaultArgs, Vault> = {
  ...definition,
  computed: {},
};

/**
 * A set of credentials, which a deployment attaches through `vaultIds`.
 *
 * Qoder cannot update a vault, and it may hold credentials that are not this stack's. A change therefore fails at
 * preview, unless `--replace` names the vault.
 */
export class Vault extends QoderResource {
  /** The name shown in the console. */
  declare readonly displayName: Output<string>;
  /** The declared metadata keys. For `Vault.get`, all of them. */
  declare readonly metadata: Output<Record<string, string>>;

  constructor(name: string, args?: VaultArgs, opts?: CustomResourceOptions) {
    super(shape, name, args, opts);
  }

  /** Reads a vault that this stack does not own. Fails if it is missing or archived. */
  static get(name: string, id: Input<string>, opts?: CustomResourceOptions): Vault {
    return new Vault(name, {}, { ...opts, id });
  }
}
