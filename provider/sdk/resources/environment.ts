import type { CustomResourceOptions, Input, Output, Unwrap } from "@pulumi/pulumi";
import { definition, type fields } from "../../kinds/environment/definition";
import { QoderResource } from "./resource";
import type { Metadata, ResourceArgs, Shape } from "./resource";

export interface EnvironmentArgs extends ResourceArgs {
  /**
   * The name shown in the console.
   *
   * @default the resource's name
   */
  name?: Input<string>;
  /** What the environment is for. */
  description?: Input<string>;
  /**
   * Where sessions run, and with what. Changing its `type` replaces the environment.
   *
   * @default { type: "cloud" }
   */
  config?: Input<CloudConfig | SelfHostedConfig>;
  /** Up to 15 labels. Only the keys given here are managed. */
  metadata?: Metadata;
  /**
   * How the environment is removed. One that a session has ever used cannot be deleted, and is archived instead.
   *
   * @default "archive"
   */
  onDelete?: Input<"archive" | "delete">;
}

/** A container that Qoder runs. */
export interface CloudConfig {
  /** Changing it replaces the environment. */
  type: "cloud";
  /** What is installed when a session starts. Order means nothing. */
  packages?: Input<{
    /** Debian packages. */
    apt?: Input<Input<string>[]>;
    /** Node packages, with a version if you like: `typescript@5`. */
    npm?: Input<Input<string>[]>;
    /** Python packages, with a version if you like: `ruff==0.6.9`. */
    pip?: Input<Input<string>[]>;
  }>;
  /** A Bash script of up to 64 KB, run after the packages are installed. If it fails, so does the session. */
  setupScript?: Input<string>;
  /** A script that runs each time a sandbox starts or resumes. If omitted, one that was set elsewhere is kept. */
  startupScript?: Input<string>;
  /** What sessions can reach. Opening or removing it widens. If omitted it is left to Qoder, and never makes a diff. */
  networking?: Input<LimitedNetworking | UnrestrictedNetworking>;
}

/** A machine that you run. */
export interface SelfHostedConfig {
  /** Changing it replaces the environment. */
  type: "self_hosted";
  /** A Bash script of up to 64 KB, run when a session starts. */
  setupScript?: Input<string>;
  /** A script that your worker may run when a sandbox starts or resumes. If omitted, one set elsewhere is kept. */
  startupScript?: Input<string>;
}

export interface LimitedNetworking {
  /**
   * Qoder documents `allowed_hosts` as reaching only what is named here. `limited` may also reach public services that
   * Qoder deems safe. `pulumi-qoder doctor --run --unlisted-host HOST` tries both.
   */
  type: "allowed_hosts" | "limited";
  /** Host names, with no scheme or path. */
  allowedHosts?: Input<Input<string>[]>;
  /**
   * Lets sessions reach their agent's MCP servers.
   *
   * @default false
   */
  allowMcpServers?: Input<boolean>;
  /**
   * Lets sessions reach package registries.
   *
   * @default false
   */
  allowPackageManagers?: Input<boolean>;
}

export interface UnrestrictedNetworking {
  /** Any host can be reached. */
  type: "unrestricted";
}

const shape: Shape<typeof fields, EnvironmentArgs, Environment> = {
  ...definition,
  computed: { updatedAt: true },
};

/**
 * Where an agent's sessions run. A change reaches new sessions only. Buckets cannot be declared; those that are
 * mounted elsewhere are kept.
 *
 * @example
 * const sandbox = new qoder.Environment("sandbox", {
 *   config: { type: "cloud", networking: { type: "limited", allowedHosts: ["github.com"] } },
 * });
 */
export class Environment extends QoderResource {
  /** The name shown in the console. */
  declare readonly name: Output<string>;
  /** What the environment is for, or "". */
  declare readonly description: Output<string>;
  /** The configuration, with the `networking` and `startupScript` that it has even if they are not declared. */
  declare readonly config: Output<Unwrap<CloudConfig | SelfHostedConfig>>;
  /** The declared metadata keys. For `Environment.get`, all of them. */
  declare readonly metadata: Output<Record<string, string>>;
  /** When the environment was last changed, in RFC 3339. */
  declare readonly updatedAt: Output<string>;

  constructor(name: string, args?: EnvironmentArgs, opts?: CustomResourceOptions) {
    super(shape, name, args, opts);
  }

  /** Reads an environment that this stack does not own. Fails if it is missing or archived. */
  static get(name: string, id: Input<string>, opts?: CustomResourceOptions): Environment {
    return new Environment(name, {}, { ...opts, id });
  }
}
