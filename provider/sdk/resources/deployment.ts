import type { CustomResourceOptions, Input, Output, Unwrap } from "@pulumi/pulumi";
import { asObject, type JsonObject, omit, pick } from "../../core/json";
import { definition, type fields, TOKEN_KEYS } from "../../kinds/deployment/definition";
import type {
  Budget,
  DeploymentArgs,
  DeploymentResource,
  MessageEvent,
  OutcomeEvent,
  Schedule,
} from "./deployment-args";
import { mapInputList } from "./inputs";
import { QoderResource, type Shape } from "./resource";

const shape: Shape<typeof fields, DeploymentArgs, Deployment> = {
  ...definition,
  computed: { pausedReason: true, upcomingRunsAt: true, updatedAt: true },
  prepare: moveTokensOut,
};

/** Moves the tokens from `resources` to `repositoryTokens`, so that the list itself is not secret. */
function moveTokensOut(args: JsonObject): JsonObject {
  const hasToken = (resource: unknown): resource is JsonObject =>
    TOKEN_KEYS.some((key) => asObject(resource)[key] != null);
  return {
    ...args,
    resources: mapInputList(args.resources, (it) => (hasToken(it) ? omit(it, TOKEN_KEYS) : it)),
    repositoryTokens: mapInputList(args.resources, (it) => (hasToken(it) ? pick(it, ["url", ...TOKEN_KEYS]) : null)),
  };
}

/**
 * Runs an agent on a schedule, or by hand.
 *
 * @example
 * new qoder.Deployment("nightly", {
 *   agent: reviewer,
 *   environmentId: sandbox.id,
 *   schedule: { expression: "0 2 * * *", timezone: "UTC" },
 *   initialEvents: [{ type: "user.message", content: [{ type: "text", text: "Review today's commits." }] }],
 * });
 */
export class Deployment extends QoderResource {
  /** The name shown in the console. */
  declare readonly name: Output<string>;
  /** What the deployment is for, or "". */
  declare readonly description: Output<string>;
  /** The agent and the version that it runs. */
  declare readonly agent: Output<{ id: string; version: number }>;
  /** The environment in which it runs. */
  declare readonly environmentId: Output<string>;
  /** The events with which each run starts. */
  declare readonly initialEvents: Output<Unwrap<MessageEvent | OutcomeEvent>[]>;
  /** The schedule, if it has one. */
  declare readonly schedule: Output<Unwrap<Schedule> | null>;
  /** What each run gets mounted, without the repositories' tokens. */
  declare readonly resources: Output<Unwrap<DeploymentResource>[]>;
  /** The vaults that each run can use. */
  declare readonly vaultIds: Output<string[]>;
  /** The MCP tunnel of its sessions, whether or not it is declared, or "". */
  declare readonly tunnelId: Output<string>;
  /** The variables of each run. */
  declare readonly environmentVariables: Output<Record<string, string>>;
  /** The limit on what a run spends, if it has one. */
  declare readonly budget: Output<Unwrap<Budget> | null>;
  /** Whether scheduled runs are stopped. */
  declare readonly paused: Output<boolean>;
  /** `manual`, the service's own reason for pausing it, or "". */
  declare readonly pausedReason: Output<string>;
  /** The next scheduled times as of the last read, in RFC 3339. They are listed even while it is paused. */
  declare readonly upcomingRunsAt: Output<string[]>;
  /** The declared metadata keys. For `Deployment.get`, all of them. */
  declare readonly metadata: Output<Record<string, string>>;
  /** When the deployment was last changed, in RFC 3339. */
  declare readonly updatedAt: Output<string>;

  constructor(name: string, args: DeploymentArgs, opts?: CustomResourceOptions) {
    super(shape, name, args, opts);
  }

  /** Reads a deployment that this stack does not own. Fails if it is missing or archived. */
  static get(name: string, id: Input<string>, opts?: CustomResourceOptions): Deployment {
    return new Deployment(name, {} as DeploymentArgs, { ...opts, id });
  }
}
