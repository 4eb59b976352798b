import { resolveSettings } from "../../provider/api/settings";
import { SIGNATURE_KEY } from "../../provider/core/pulumi";
import type { Emulator } from "../../provider/emulator";
import { findKind } from "../../provider/kinds";
import type { Kind } from "../../provider/kinds/kind";
import { createProvider } from "../../provider/runtime/provider";
import { overridesIn, Run, type RunOptions } from "../../provider/runtime/run";

/** Copies a value as JSON, with each secret replaced. A reviver could do the same, but takes several times as long. */
export function replaceSecrets(value, replace: (secret) => unknown) {
  const visit = (item) => {
    if (typeof item !== "object" || item === null) return item;
    for (const key of Object.keys(item)) item[key] = visit(item[key]);
    return item[SIGNATURE_KEY] ? replace(item) : item;
  };
  return visit(JSON.parse(JSON.stringify(value)));
}

/** A result as the provider gets it back: with its secrets plain. */
export const withPlainSecrets = (value) => replaceSecrets(value, (secret) => secret.value);

/** A result as a reader of the state sees it: with its secrets hidden. */
export const masked = (value) => JSON.stringify(value, (_key, item) => (item?.[SIGNATURE_KEY] ? "[secret]" : item));

export interface SubjectOptions {
  /** A kind to use in place of the registered one of `type`. */
  kind?: Kind;
  /** @default "Agent" */
  type?: string;
  name?: string;
  stack?: string;
  env?: Record<string, string | undefined>;
  /** Without the `qoder:` prefix. */
  config?: Record<string, unknown>;
  /** What `pulumi-qoder apply` tells the provider. */
  apply?: Pick<RunOptions, "keepDrift" | "pendingCreates" | "plannedVersions">;
  /** The project's folder, for its lock. */
  folder?: string;
}

/** Starts one engine operation's worth of provider. Close `run.api` afterwards. */
export function startRun(cloud: Emulator, { env, kind, apply, folder, config = {} }: SubjectOptions = {}) {
  const lines: string[] = [];
  const settings = () => resolveSettings((key) => config[key], { ...cloud.env, ...env });
  const run = new Run({
    settings,
    print: (line) => lines.push(line),
    retryDelayMs: 0,
    folder,
    ...overridesIn(env ?? {}),
    ...apply,
  });
  return { run, lines, provider: (type = "Agent") => createProvider(kind ?? findKind(type)!, run) };
}

/**
 * One resource, whose provider calls are made in process, over real HTTP. It keeps the record between calls and
 * decides nothing: whatever the engine shapes is tested in test/engine.
 */
export class Subject {
  id = "";
  inputs: any = {};
  outputs: any;
  /** The last outputs, with their secrets still marked. */
  rawOutputs: any;
  /** What the last operation printed. */
  lines: string[] = [];

  constructor(
    readonly cloud: Emulator,
    public options: SubjectOptions = {},
  ) {}

  get marker() {
    return `test/${this.options.stack ?? "dev"}/${this.options.name ?? "reviewer"}`;
  }

  /** `meta` is what the class would add: `ignore`, `secret`. Gives the faults, or the checked inputs and the diff. */
  preview(args, meta = {}) {
    return this.operate((provider) => this.plan(provider, args, meta));
  }

  up(args, meta = {}) {
    return this.operate(async (provider) => {
      const { faults, inputs, changed, replaces } = await this.plan(provider, args, meta);
      if (faults.length > 0) throw new Error(faults.join("\n"));
      if (replaces.length > 0) throw new Error("This is a replacement: test it through the engine.");
      try {
        if (!this.id) {
          const { id, outs } = await provider.create(inputs);
          this.keep(id, outs);
        } else if (changed) this.keep(this.id, (await provider.update(this.id, this.outputs, inputs)).outs);
      } catch (error: any) {
        // The engine records the inputs of a create that fails midway, but not those of an update.
        if (error.id && !this.id) this.inputs = inputs;
        if (error.id) this.keep(error.id, error.properties);
        throw error;
      }
      this.inputs = inputs;
      return this.outputs;
    });
  }

  /** Whether the object has drifted or is gone. */
  refresh() {
    return this.operate(async (provider) => {
      const { id, props, inputs } = await provider.read(this.id, this.outputs);
      if (!id) return (this.forget(), true);
      const { changes } = await provider.diff(id, withPlainSecrets(props), this.inputs);
      this.keep(id, props);
      if (inputs) this.inputs = withPlainSecrets(inputs);
      return changes !== false;
    });
  }

  async destroy() {
    await this.operate((provider) => provider.delete(this.id, this.outputs));
    this.forget();
  }

  /** Runs `up` with `QODER_RECOVER=1`. */
  recover(args, meta = {}) {
    return this.withEnv({ QODER_RECOVER: "1" }, () => this.up(args, meta));
  }

  /** Runs `up` with `QODER_ON_DRIFT=revert`. */
  revert(args, meta = {}) {
    return this.withEnv({ QODER_ON_DRIFT: "revert" }, () => this.up(args, meta));
  }

  /** Sets variables for one operation. */
  async withEnv<T>(more: Record<string, string | undefined>, operation: () => Promise<T>): Promise<T> {
    const { env } = this.options;
    this.options.env = { ...env, ...more };
    try {
      return await operation();
    } finally {
      this.options.env = env;
    }
  }

  /** Loses the record, as a run that is killed before its checkpoint does. */
  forget() {
    Object.assign(this, { id: "", inputs: {}, outputs: undefined, rawOutputs: undefined });
  }

  private async plan(provider, args, meta) {
    const __qoder = { name: this.options.name ?? "reviewer", owner: this.marker, ...meta };
    const checked = await provider.check(this.inputs, JSON.parse(JSON.stringify({ ...args, __qoder })));
    const faults: string[] = (checked.failures ?? []).map(({ reason }) => reason);
    const inputs = checked.inputs && withPlainSecrets(checked.inputs);
    const diff = inputs && this.id ? await provider.diff(this.id, this.outputs, inputs) : {};
    return { faults, inputs, changed: diff.changes !== false, replaces: (diff.replaces ?? []) as string[] };
  }

  private keep(id: string, rawOutputs) {
    Object.assign(this, { id, rawOutputs, outputs: withPlainSecrets(rawOutputs) });
  }

  private async operate<T>(operation: (provider) => Promise<T>): Promise<T> {
    const { run, lines, provider } = startRun(this.cloud, this.options);
    this.lines = lines;
    try {
      return await operation(provider(this.options.type));
    } finally {
      await run.api.close();
    }
  }
}
