import type { EngineEvent } from "@pulumi/pulumi/automation";
import { engineProxyBypass } from "../../api/proxy";
import type { JsonObject } from "../../core/json";
import { hasWrappedSecret } from "../../core/pulumi";

export type { EngineEvent };
export type Environment = Record<string, string | undefined>;
export type StackConfig = Record<string, { value?: string; secret?: boolean }>;

/** A resource in an exported state. Its secrets are wrapped, with their plain values inside. */
export type StateEntry = {
  urn: string;
  type: string;
  id?: string;
  custom?: boolean;
  /** It is a `.get`. */
  external?: boolean;
  /** It has been replaced, and is still to be deleted. */
  delete?: boolean;
  /** It has been deleted, and its replacement is still to be created. */
  pendingReplacement?: boolean;
  provider?: string;
  inputs?: JsonObject;
  outputs?: JsonObject;
};

/** The `deployment` of `pulumi stack export`. Pulumi leaves out a list that is empty. */
export type ExportedState = {
  resources?: StateEntry[];
  pending_operations?: { type: string; resource: StateEntry }[];
};

/** One run of the engine. A `preview` writes nothing, and an `up` never refreshes. */
export interface RunRequest {
  operation: "preview" | "refresh" | "up";
  /** The preview refreshes first. */
  refresh?: boolean;
  /** The URNs to work on. By default, all. */
  targets?: string[];
  /** The URNs of other providers' resources to replace. */
  replace?: string[];
  parallel?: number;
  policyPacks?: string[];
  policyPackConfigs?: string[];
  skipCheckpoints?: boolean;
  /** The refresh drops the creates that the state has pending. */
  clearPendingCreates?: boolean;
  /** Variables for the provider process. */
  variables?: Record<string, string>;
}

/** All that this package asks of Pulumi, for one stack. Every result is plain JSON, and every failure a `UserError`. */
export interface Engine {
  /** The environment that the engine runs in. */
  env: Environment;
  /** The folder of the Pulumi project. */
  workDir: string;
  /** The stack's name as its program sees it, with no organization or project. */
  stackName: () => Promise<string>;
  projectName: () => Promise<string>;
  /** `onEvent` must not throw. `signal` asks the engine to finish the steps under way and stop. */
  run: (request: RunRequest, onEvent: (event: EngineEvent) => void, signal?: AbortSignal) => Promise<void>;
  /** The state, with its secrets in plain. */
  exportState: () => Promise<ExportedState>;
  /** The state, whose secrets may still be encrypted. It takes half as long as `exportState`. */
  exportEncrypted: () => Promise<ExportedState>;
  /** The config, with its secrets in plain. */
  config: () => Promise<StackConfig>;
  /** The config of each of the last `count` updates, with its secrets in plain. */
  configHistory: (count: number) => Promise<StackConfig[]>;
  /** Makes the next reads of the state and the config fresh ones, if they are cached. */
  forgetReads?: () => void;
}

/** The flag is always given. A project file can turn refreshing on, and an update would then undo a newer edit. */
export const refreshFlag = ({ operation, refresh = false }: RunRequest): string[] =>
  operation === "refresh" ? [] : [`--refresh=${operation === "preview" && refresh}`];

/** The variables that a run adds to the environment `env`. */
export function runVariables(request: RunRequest, env: Environment): Record<string, string> {
  const { operation, skipCheckpoints, variables } = request;
  return {
    ...engineProxyBypass(env),
    // On a self-managed backend even a preview serializes the whole state for each change, only to throw it away.
    ...((operation === "preview" || skipCheckpoints) && { PULUMI_SKIP_CHECKPOINTS: "true" }),
    ...variables,
  };
}

/**
 * Makes an engine remember the state and the config, since each read starts a process. Without `exportEncrypted`, the
 * one export in plain serves for both, as does an encrypted one that has no secret.
 */
export function withCachedReads(
  engine: Omit<Engine, "exportEncrypted">,
  exportEncrypted?: Engine["exportState"],
): Engine {
  let cache: { state?: Promise<ExportedState>; encrypted?: Promise<ExportedState>; config?: Promise<StackConfig> } = {};
  const decrypted = async (): Promise<ExportedState> => {
    const state = await cache.encrypted?.catch(() => undefined);
    return state && !hasWrappedSecret(state) ? state : engine.exportState();
  };
  const exportState = (): Promise<ExportedState> => (cache.state ??= decrypted());
  return {
    ...engine,
    exportState,
    exportEncrypted: exportEncrypted ? () => cache.state ?? (cache.encrypted ??= exportEncrypted()) : exportState,
    config: () => (cache.config ??= engine.config()),
    forgetReads: () => void (cache = {}),
    run: (request, onEvent, signal) =>
      engine.run(request, onEvent, signal).finally(() => {
        if (request.operation !== "preview") cache = { config: cache.config };
      }),
  };
}
