// Calls the provider for several resources in process, for tests with too many cases to start Pulumi for each. It makes
// the calls in the program's order, and hands the provider's records to the plan and the gates. It knows nothing of
// options, aliases, targets or parallel steps: whatever the engine shapes is tested on the engine.
import type { RuleSet } from "../../provider/access/rules/types";
import { resolveSettings } from "../../provider/api/settings";
import { UNKNOWN } from "../../provider/core/json";
import { SIGNATURE_KEY, TYPE_PREFIX } from "../../provider/core/pulumi";
import type { Emulator } from "../../provider/emulator";
import { findKind } from "../../provider/kinds";
import { checkGates, type Gates, warningsBesideStops } from "../../provider/pipeline/apply/gates";
import { approvalOf, describeResult, keptEdits } from "../../provider/pipeline/apply/update";
import { withAccounts } from "../../provider/pipeline/engine/accounts";
import type { Engine, StackConfig } from "../../provider/pipeline/engine/engine";
import { sortEntries } from "../../provider/pipeline/engine/run";
import { readSecrets } from "../../provider/pipeline/engine/secrets";
import { resourceFinder } from "../../provider/pipeline/engine/state";
import { buildPlan, type BuiltPlan } from "../../provider/pipeline/plan/plan";
import type { Removal } from "../../provider/pipeline/plan/preview";
import { readAhead } from "../../provider/pipeline/plan/read-ahead";
import { rulesOfStack } from "../../provider/pipeline/plan/rules";
import type { Entry, GateRequest } from "../../provider/records/types";
import { createProvider } from "../../provider/runtime/provider";
import { Run, type RunOptions } from "../../provider/runtime/run";
import { replaceSecrets, withPlainSecrets } from "./provider";

export interface Declaration {
  type: string;
  /** As the class would send them, with `idOf`, `pinOn`, `secret` and `lateValue` in place of outputs. */
  args: object;
  /** The paths of `ignoreChanges`. */
  ignore?: string[];
  /** What the adopt file has under `seen`. */
  seen?: string;
  /** The arguments that are one secret output. `auth` and `repositoryTokens` always are secret. */
  secret?: string[];
}

/** The resources by name, each after those that it refers to. */
export type Program = Record<string, Declaration>;

/** `resource.id` */
export const idOf = (name: string) => ({ $id: name });
/** An `Agent` that is passed as an argument. */
export const pinOn = (name: string) => ({
  type: "agent",
  id: idOf(name),
  version: { $version: name },
  __follows: true,
});
/** `pulumi.secret(value)` */
export const secret = (value) => ({ $secret: value });
/** An output that no preview knows. */
export const lateValue = (value) => ({ $late: value });

type Options = { replace?: string[] };
type Stored = { type: string; urn: string; id: string; custom: true; inputs: any; outputs: any };

const ownerOf = (name: string) => `test/dev/${Buffer.from(name).toString("hex")}`;
export const urnOf = (type: string, name: string) => `urn:pulumi:dev::test::${TYPE_PREFIX}${type}::${name}`;

export class Lifecycle {
  program: Program = {};
  /** What the provider printed, and what it sent to the command, in the last run. */
  lines: string[] = [];
  entries: Entry[] = [];
  /** Called before each resource of an update, so that a test can change the program or the account meanwhile. */
  beforeStep?: () => void;
  /** What the environment tells the provider, such as `recover`. */
  overrides: Partial<RunOptions> = {};
  /** The rules by which a plan and the provider judge. */
  rules?: RuleSet;
  /** The variables and the config in which the command differs from the provider, as it may under Pulumi ESC. */
  commandEnv: Record<string, string | undefined> = {};
  commandConfig: StackConfig = {};
  private state = new Map<string, Stored>();

  constructor(readonly cloud: Emulator) {}

  /** `replace` has the names of the resources to replace. */
  async plan(program = this.program, { replace }: Options = {}) {
    this.program = program;
    return (await this.build({ replace: this.urnsOf(replace) })).report;
  }

  /** Plans, checks the gates, and updates. It rejects if the provider refuses a step. */
  async apply({ replace, onPlan, ...gates }: Gates & Options & { onPlan?: (plan) => void } = {}) {
    const keepDrift = gates.onDrift === "keep";
    const request = { keepDrift, replace: this.urnsOf(replace) };
    const built = await this.build(request);
    const { report: plan } = built;
    onPlan?.(plan);
    const stops = checkGates(built, gates);
    const planned = warningsBesideStops(built);
    const report = { format: 1, report: "apply", stack: "dev", plan, stops, warnings: planned } as const;
    if (stops.length > 0) return { ...report, outcome: "stopped" as const };
    await this.run({ ...approvalOf(built), ...request });
    const skipped = plan.changes.filter(({ name, action }) => action !== "delete" && !this.state.has(name));
    const result = { ...describeResult(built, sortEntries(this.entries).records, skipped), outputs: [] };
    const warnings = [...new Set([...planned, ...this.warnings])];
    return { ...report, outcome: "applied" as const, result, warnings, ...(keepDrift && { kept: keptEdits(built) }) };
  }

  /** A plain `pulumi up`, which has no plan. */
  async up(program = this.program) {
    this.program = program;
    await this.run();
  }

  /** A plain `pulumi preview`. It gives the lines that the provider printed. */
  async preview(program = this.program) {
    this.program = program;
    await this.run(undefined, true);
    return this.lines;
  }

  refresh() {
    return this.withProvider(undefined, async (providerOf) => {
      for (const [name, old] of [...this.state]) {
        const provider = providerOf(old.type);
        const { id, props } = await provider.read(old.id, withPlainSecrets(old.outputs));
        if (id) await provider.diff(id, withPlainSecrets(props), withPlainSecrets(old.inputs));
        if (id) this.state.set(name, { ...old, outputs: props });
        else this.state.delete(name);
      }
    });
  }

  id(name: string) {
    return this.state.get(name)?.id as string;
  }

  /** What the commands that only read a stack need of it. */
  get engine(): Engine {
    const exported = (it) => ({ [SIGNATURE_KEY]: it[SIGNATURE_KEY], plaintext: JSON.stringify(it.value) });
    const encrypted = (it) => ({ [SIGNATURE_KEY]: it[SIGNATURE_KEY], ciphertext: "v1:unreadable" });
    return {
      env: { ...this.cloud.env, ...this.commandEnv },
      stackName: async () => "dev",
      projectName: async () => "test",
      config: async () => this.commandConfig,
      configHistory: async () => [],
      exportState: async () => ({ resources: replaceSecrets([...this.state.values()], exported) }),
      exportEncrypted: async () => ({ resources: replaceSecrets([...this.state.values()], encrypted) }),
      run: () => Promise.reject(new Error("This needs the real engine.")),
    };
  }

  private get warnings() {
    return this.lines.flatMap((line) => /^warning: (.*)/.exec(line)?.[1] ?? []);
  }

  private urnsOf(names: string[] = []) {
    return names.map((name) => this.state.get(name)!.urn);
  }

  private async build(request: Partial<GateRequest>): Promise<BuiltPlan> {
    const { engine } = this;
    const find = resourceFinder(await engine.exportState());
    const removed = await this.run({ mode: "plan", ...request });
    const removals = removed.map(([{ urn, id }, cause]) => ({ ...find(urn, id)!, cause, isRetained: false }));
    const { records, accounts } = sortEntries(this.entries);
    const preview = {
      records: [...records.values()],
      removals,
      accounts,
      warnings: this.warnings,
      others: [],
      outputs: [],
      unchanged: 0,
    };
    const rules = this.rules && (await rulesOfStack(engine, this.rules));
    return withAccounts(engine, (accounts) =>
      buildPlan(preview, {
        stack: "dev",
        rules,
        accounts,
        forcedIds: this.overrides.forceDestroy?.slice(),
        readSecrets: () => readSecrets(engine),
      }),
    );
  }

  /** Gives the objects that leave the state. */
  private run(request?: GateRequest, isPreview = request?.mode === "plan") {
    const state = isPreview ? new Map(this.state) : this.state;
    return this.withProvider(request, async (providerOf) => {
      const removed: [Stored, Removal["cause"]][] = [];
      const deletedLast: Stored[] = [];
      const remove = async (old: Stored) =>
        isPreview || providerOf(old.type).delete(old.id, withPlainSecrets(old.outputs));
      const seen = new Set<string>();
      for (;;) {
        if (!isPreview) this.beforeStep?.();
        const name = Object.keys(this.program).find((it) => !seen.has(it));
        if (name === undefined) break;
        seen.add(name);
        const [declaration, old] = [this.program[name], state.get(name)];
        const [type, urn] = [TYPE_PREFIX + declaration.type, urnOf(declaration.type, name)];
        const provider = providerOf(type);
        const check = async (olds) => {
          const { failures, inputs } = await provider.check(
            withPlainSecrets(olds),
            toProps(name, declaration, state, isPreview),
          );
          if (failures) throw new Error(`${name}: ${failures.map(({ reason }) => reason).join(" ")}`);
          return inputs;
        };
        let inputs = await check(old?.inputs ?? {});
        const diff = old && (await provider.diff(old.id, withPlainSecrets(old.outputs), withPlainSecrets(inputs)));
        const keep = (id = "", outputs = {}) => state.set(name, { type, urn, id, custom: true, inputs, outputs });
        if (old && diff?.changes === false) keep(old.id, old.outputs);
        else if (old && !diff?.replaces?.length) {
          const update = () => provider.update(old.id, withPlainSecrets(old.outputs), withPlainSecrets(inputs));
          keep(
            old.id,
            isPreview
              ? {}
              : (await update().catch(keepPartial((outputs) => state.set(name, { ...old, outputs })))).outs,
          );
        } else {
          if (old) {
            inputs = await check({});
            removed.push([old, "replace"]);
            if (diff?.deleteBeforeReplace) await remove(old).then(() => state.delete(name));
            else deletedLast.push(old);
          }
          const created = isPreview
            ? undefined
            : await provider.create(withPlainSecrets(inputs)).catch(keepPartial((outputs, id) => keep(id, outputs)));
          keep(created?.id, created?.outs);
        }
      }
      for (const [name, old] of [...state].reverse().filter(([name]) => !seen.has(name))) {
        removed.push([old, "delete"]);
        await remove(old);
        state.delete(name);
      }
      for (const old of deletedLast.reverse()) await remove(old);
      return removed;
    });
  }

  private async withProvider<T>(request: GateRequest | undefined, work: (providerOf) => Promise<T>): Promise<T> {
    const asSent = (value) => JSON.parse(JSON.stringify(value));
    [this.lines, this.entries] = [[], []];
    const { engine } = this;
    const receiveObjects = () =>
      withAccounts(engine, async (accounts) => asSent(await readAhead(accounts, await engine.exportEncrypted())));
    const run = new Run({
      settings: () => resolveSettings(() => undefined, this.cloud.env),
      print: (line) => this.lines.push(line),
      retryDelayMs: 0,
      loadRules: async () => this.rules,
      channel: request && {
        request: asSent(request),
        send: (entry) => this.entries.push(asSent(entry)),
        receiveObjects,
      },
      ...this.overrides,
    });
    try {
      return await work((type: string) => createProvider(findKind(type.replace(TYPE_PREFIX, ""))!, run));
    } finally {
      await run.api.close();
    }
  }
}

/** A call that fails midway still gives outputs to record. */
const keepPartial = (keep: (outputs, id: string) => void) => (error) => {
  if (error.id) keep(error.properties, error.id);
  throw error;
};

/** What the resource's class would send. */
function toProps(name: string, declaration: Declaration, state: Map<string, Stored>, isPreview: boolean) {
  const { type, args, ignore, seen, secret = [] } = declaration;
  const links: object[] = [];
  const secretPaths = secret.map((field) => [field]);
  const resolve = (value, path: string[]) => {
    if (typeof value !== "object" || value === null) return value;
    if ("$late" in value) return isPreview ? UNKNOWN : value.$late;
    if ("$secret" in value) return (secretPaths.push(path), resolve(value.$secret, path));
    if (value.$id ?? value.$version) {
      const { urn, id, inputs, outputs } = state.get(value.$id ?? value.$version)!;
      links.push({ path, urn, ...(value.$version && { isVersion: true }) });
      return value.$version ? (outputs.version ?? outputs.latestVersion ?? UNKNOWN) : id || inputs.adoptId || UNKNOWN;
    }
    const entries = Object.entries(value).map(([key, item]) => [key, resolve(item, [...path, key])]);
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  };
  const values = resolve(args, []);
  const always = ["auth", "repositoryTokens"].filter((field) => Object.keys(values[field] ?? {}).length);
  const secrets = [...secretPaths.map(([field]) => field), ...always];
  const header = {
    ...{ name, urn: urnOf(type, name), owner: ownerOf(name), ignore, seen, links, secretPaths },
    secret: Object.fromEntries(secrets.map((it) => [it, true])),
  };
  return JSON.parse(JSON.stringify({ ...values, __qoder: header }));
}
