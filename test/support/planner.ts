// Runs the real pipeline on the real provider in process, for tests with too many cases to start Pulumi for each.
// It calls the provider once for each resource, in the program's order, and passes the results on as events. It has no
// options, aliases or replacements: whatever the engine shapes is tested on the engine, in test/automation/scenarios.
import { resolveSettings } from "../../provider/api/settings";
import { runApply } from "../../provider/automation/apply/apply";
import type { Engine, RunRequest } from "../../provider/automation/engine/engine";
import { runPlan } from "../../provider/automation/plan/plan";
import type { ApplyOptions } from "../../provider/automation/types";
import type { Emulator } from "../../provider/emulator";
import { findKind } from "../../provider/kinds";
import { jsonEqual, UNKNOWN } from "../../provider/model/json";
import { SIGNATURE_KEY, TYPE_PREFIX } from "../../provider/model/pulumi";
import { createProvider } from "../../provider/runtime/provider";
import { Run } from "../../provider/runtime/run";
import { replaceSecrets, withPlainSecrets } from "./provider";

export interface Declaration {
  type: string;
  /** As the class would send them. `idOf` and `pinOn` stand for other resources. */
  args: object;
  /** The paths of `ignoreChanges`. */
  ignore?: string[];
  /** The arguments that are secret. `auth` and `repositoryTokens` always are. */
  secret?: string[];
}

/** The resources by name, each after those that it refers to. */
export type Program = Record<string, Declaration>;

/** Stands for `resource.id`. */
export const idOf = (name: string) => ({ $id: name });
/** Stands for an `Agent` that is passed as an argument. */
export const pinOn = (name: string) => ({
  type: "agent",
  id: idOf(name),
  version: { $version: name },
  __follows: true,
});

type Stored = { type: string; urn: string; id: string; custom: true; inputs: any; outputs: any };

const rewriteSecrets = (value, rewrite) =>
  replaceSecrets(value, (secret) => ({ [SIGNATURE_KEY]: secret[SIGNATURE_KEY], ...rewrite(secret.value) }));

function differingKeys(olds, news) {
  const [a, b] = [olds, news].map(withPlainSecrets);
  return Object.keys({ ...a, ...b }).filter((key) => !jsonEqual(a[key], b[key]));
}

const ownerOf = (name: string) => `test/dev/${Buffer.from(name).toString("hex")}`;

export class Planner {
  program: Program = {};
  /** What the provider printed in the last run. */
  lines: string[] = [];
  private state = new Map<string, Stored>();

  constructor(readonly cloud: Emulator) {}

  plan(program = this.program) {
    this.program = program;
    return runPlan(this.engine);
  }

  apply(options: ApplyOptions = {}) {
    return runApply(this.engine, options);
  }

  /** A plain `pulumi up`, which passes no gate. */
  up(program = this.program) {
    this.program = program;
    return this.run("up", () => undefined);
  }

  refresh() {
    return this.run("refresh", () => undefined);
  }

  id(name: string) {
    return this.state.get(name)!.id;
  }

  get engine(): Engine {
    const plaintext = (value) => ({ plaintext: JSON.stringify(value) });
    return {
      stackName: async () => "dev",
      env: this.cloud.env,
      projectName: async () => "test",
      config: async () => ({}),
      configHistory: async () => [],
      exportState: async () => ({ resources: rewriteSecrets([...this.state.values()], plaintext) }),
      run: (request, onEvent, signal) => this.run(request.operation, onEvent, signal, request),
    };
  }

  private async run(
    operation: string,
    onEvent,
    signal?: AbortSignal,
    { refresh = operation === "refresh", keepDrift, plannedVersions }: Partial<RunRequest> = {},
  ) {
    const planning = operation === "preview";
    let sequence = 0;
    const emit = (event) =>
      onEvent(rewriteSecrets({ sequence: sequence++, ...event }, () => ({ ciphertext: "[secret]" })));
    const print = (message: string) => {
      this.lines.push(message);
      emit({ diagnosticEvent: { severity: "info#err", message } });
    };
    this.lines = [];
    const run = new Run({
      settings: () => resolveSettings(() => undefined, this.cloud.env),
      print,
      retryDelayMs: 0,
      planning,
      keepDrift,
      plannedVersions,
    });
    const state = planning ? new Map(this.state) : this.state;
    const providerOf = (type: string) => createProvider(findKind(type.replace(TYPE_PREFIX, ""))!, run);
    const step = async (op, old: Stored | undefined, next: Stored | undefined, perform, diffs?) => {
      if (signal?.aborted) throw new Error("Interrupted.");
      const metadata = { op, urn: (next ?? old)!.urn, type: (next ?? old)!.type, old, new: next, diffs };
      emit({ resourcePreEvent: { metadata } });
      emit({ resOutputsEvent: { metadata: { ...metadata, ...(await perform()) } } });
    };
    const keep = (name: string, stored: Stored | undefined) => {
      if (stored) state.set(name, stored);
      else state.delete(name);
      return { new: stored };
    };

    try {
      for (const [name, old] of refresh ? [...state] : []) {
        await step("refresh", old, old, async () => {
          const provider = providerOf(old.type);
          const { id, props, inputs = old.inputs } = await provider.read(old.id, withPlainSecrets(old.outputs));
          if (!id) return keep(name, undefined);
          const { changes } = await provider.diff(id, withPlainSecrets(props), withPlainSecrets(old.inputs));
          const diffs = changes === undefined ? differingKeys(old.inputs, inputs) : undefined;
          return { ...keep(name, { ...old, inputs, outputs: props }), diffs };
        });
      }
      if (operation === "refresh") return emit({ summaryEvent: {} });

      for (const [name, declaration] of Object.entries(this.program)) {
        const [old, type] = [state.get(name), TYPE_PREFIX + declaration.type];
        const provider = providerOf(type);
        const checked = await provider.check(withPlainSecrets(old?.inputs ?? {}), toProps(name, declaration, state));
        if (checked.failures) throw new Error(`${name}: ${checked.failures.map(({ reason }) => reason).join(" ")}`);
        const [inputs, olds] = [withPlainSecrets(checked.inputs), old && withPlainSecrets(old.outputs)];
        const { changes, replaces } = old ? await provider.diff(old.id, olds, inputs) : { changes: true, replaces: [] };
        if (replaces?.length) throw new Error("This is a replacement: test it through the engine.");

        const op = !old ? "create" : changes === false ? "same" : "update";
        const urn = `urn:pulumi:dev::test::${type}::${name}`;
        const next: Stored = { type, urn, id: old?.id ?? "", custom: true, inputs: checked.inputs, outputs: {} };
        const perform = async () => {
          if (op === "same") return keep(name, { ...next, outputs: old!.outputs });
          if (planning) return keep(name, next);
          const result = old ? await provider.update(old.id, olds, inputs) : await provider.create(inputs);
          return keep(name, { ...next, id: (result as any).id ?? next.id, outputs: result.outs });
        };
        await step(
          op,
          old,
          next,
          perform,
          changes === undefined ? differingKeys(old!.inputs, checked.inputs) : undefined,
        );
      }
      for (const [name, old] of [...state].reverse().filter(([name]) => !Object.hasOwn(this.program, name))) {
        await step("delete", old, undefined, async () => {
          if (!planning) await providerOf(old.type).delete(old.id, withPlainSecrets(old.outputs));
          return keep(name, undefined);
        });
      }
      emit({ summaryEvent: {} });
    } finally {
      await run.api.close();
    }
  }
}

/** What the resource's class would send. */
function toProps(name: string, { args, ignore, secret = [] }: Declaration, state: Map<string, Stored>) {
  const links: object[] = [];
  const resolve = (value, path: string[]) => {
    if (typeof value !== "object" || value === null) return value;
    if (value.$version) return state.get(value.$version)!.outputs.version ?? UNKNOWN;
    if (value.$id) {
      const { id, inputs } = state.get(value.$id)!;
      links.push({ path, owner: ownerOf(value.$id) });
      return id || inputs.adoptId || UNKNOWN;
    }
    const entries = Object.entries(value).map(([key, item]) => [key, resolve(item, [...path, key])]);
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  };
  const values = resolve(args, []);
  const secrets = [
    ...secret,
    ...["auth", "repositoryTokens"].filter((field) => Object.keys(values[field] ?? {}).length),
  ];
  const header = {
    name,
    owner: ownerOf(name),
    ignore,
    secret: Object.fromEntries(secrets.map((it) => [it, true])),
    links,
  };
  return JSON.parse(JSON.stringify({ ...values, __qoder: header }));
}
