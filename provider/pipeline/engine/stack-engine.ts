import { delimiter, dirname, isAbsolute } from "node:path";
import type { Stack } from "@pulumi/pulumi/automation";
import { engineProxyBypass } from "../../api/proxy";
import { errorMessage, UserError } from "../../core/errors";
import { cliEngine } from "./cli-engine";
import { commandError } from "./command";
import {
  type Engine,
  type Environment,
  type ExportedState,
  refreshFlag,
  type RunRequest,
  runVariables,
  withCachedReads,
} from "./engine";

/** The engine for a stack of the Automation API. It goes through the SDK only where the command alone cannot do. */
export function stackEngine(stack: Stack): Engine {
  const { workspace } = stack;
  const { pulumiCommand, pulumiHome, envVars, workDir } = workspace;
  const command = pulumiCommand?.command ?? "pulumi";
  const env: Environment = { ...process.env, ...(pulumiHome && { PULUMI_HOME: pulumiHome }), ...envVars };
  // The engine looks for its language hosts on PATH.
  if (isAbsolute(command)) env.PATH = [dirname(command), env.PATH].filter(Boolean).join(delimiter);
  const engine = cliEngine({ command, workDir, env }, stack.name);

  const isLocal = !workspace.program && !(workspace as { isRemote?: boolean }).isRemote;
  const classes = { Stack: stack, LocalWorkspace: workspace, PulumiCommand: pulumiCommand };
  const isStandard = Object.entries(classes).every(([name, object]) => isUnmodified(object, name));
  return isLocal && isStandard ? engine : throughSdk(stack, engine);
}

/** A subclass or a replaced method may do anything. Classes are compared by name, so that no SDK is loaded. */
const isUnmodified = (object: object, className: string): boolean =>
  object.constructor.name === className && !Object.values(object).some((value) => typeof value === "function");

function throughSdk(stack: Stack, engine: Engine): Engine {
  return withCachedReads({
    ...engine,
    projectName: async () => (await stack.workspace.projectSettings().catch(rethrow)).name,
    exportState: async () => ((await stack.exportStack().catch(rethrow)).deployment ?? {}) as ExportedState,
    config: () => stack.getAllConfig().catch(rethrow),
    configHistory: async (count) => (await stack.history(count, 1, true).catch(rethrow)).map((u) => u.config ?? {}),
    async run(request, onEvent, signal) {
      const { operation, targets, replace, parallel, policyPacks, policyPackConfigs, clearPendingCreates } = request;
      // An inline program connects to the engine from this process.
      if (stack.workspace.program) Object.assign(process.env, engineProxyBypass(process.env));
      const options = { color: "never" as const, target: targets, replace, parallel, policyPacks, policyPackConfigs };
      const view = stackForRun(stack, request, engine.env);
      await view[operation]({ ...options, clearPendingCreates, onEvent, signal }).catch(rethrow);
    },
  });
}

/** The SDK has no option for a variable or a flag of one run, so they are set on a view of the stack. */
function stackForRun(stack: Stack, request: RunRequest, env: Environment): Stack {
  const { workspace } = stack;
  return withOverrides(stack, {
    workspace: withOverrides(workspace, {
      envVars: { ...workspace.envVars, ...runVariables(request, env) },
      serializeArgsForOp: async (name) => [...(await workspace.serializeArgsForOp(name)), ...refreshFlag(request)],
    }),
    // The SDK ends with three more commands, each of which loads the whole state, for results that are not used here.
    outputs: () => Promise.resolve({}),
    info: () => Promise.resolve(undefined),
  });
}

/** A view of an object with some members replaced. The caller's object stays as it is. */
const withOverrides = <T extends object>(object: T, members: Partial<T>): T =>
  Object.create(object, Object.getOwnPropertyDescriptors(members)) as T;

/** The SDK's message repeats all of a command's output twice, so the command's own error is used instead. */
function rethrow(error: unknown): never {
  const cause = (error as { commandResult?: { err?: { code?: string; stderr?: string } } }).commandResult?.err;
  throw cause ? commandError(cause) : new UserError(errorMessage(error));
}
