import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { policyPack } from "../../scripts/engine.mjs";
import { linkPackages, sandboxEnv } from "../../scripts/sandbox.mjs";
import { checkout } from "../../scripts/system.mjs";
import { start, succeeded } from "./process";
import type { Env, Result, Running } from "./process";

export interface ProjectOptions {
  /** @default "test" */
  project?: string;
  /** The stack's name. @default "dev" */
  name?: string;
  /** Stack config. Write a secret as `{ secret: "text" }`. */
  config?: Record<string, unknown>;
  /** Added to the environment; `undefined` removes a variable. */
  env?: Env;
  /** Another stack's `backend`, to share it. */
  backend?: string;
  /** `false` links no packages, for a test that installs its own. */
  linked?: boolean;
}

export interface CallOptions {
  args?: string[];
  env?: Env;
}

const stackType = "pulumi:pulumi:Stack";
const secretSignature = "4dabf18193072939515e22adb298388d";

/**
 * These save more than half of an engine run. Extra certificates slow Node's start, and loopback needs none. The preload
 * patches Pulumi's SDK, so the release tests set TEST_UNPATCHED_SDK and run what users run.
 */
const preload = `--require ${JSON.stringify(join(checkout, "test/support/fast-start.cjs"))}`;
const fastStart = {
  ...(!process.env.TEST_UNPATCHED_SDK && { NODE_OPTIONS: preload }),
  NODE_EXTRA_CA_CERTS: "",
  GOGC: "400",
};

/** A Pulumi project with one stack, in a temporary folder, driven through the real CLI. */
export class Project {
  readonly dir: string;
  readonly project: string;
  readonly name: string;
  env: Env = {};
  private readonly root = realpathSync(mkdtempSync(join(tmpdir(), "pulumi-qoder-")));
  private readonly spawned: Running[] = [];
  private previews = 0;

  constructor(private readonly options: ProjectOptions = {}) {
    this.dir = join(this.root, "project");
    this.project = options.project ?? "test";
    this.name = options.name ?? "dev";
  }

  async init(): Promise<this> {
    const { backend, env, config, linked = true } = this.options;
    const sandbox = await sandboxEnv(this.root);
    this.env = { ...sandbox, ...(linked && fastStart), ...(backend && { PULUMI_BACKEND_URL: backend }), ...env };
    if (linked) linkPackages(this.root);
    const runtime = { name: "nodejs", options: { typescript: false } };
    this.write("Pulumi.yaml", stringify({ name: this.project, runtime }));
    this.write("package.json", JSON.stringify({ name: this.project, private: true }));
    this.program("");
    await this.require(["stack", "select", "--create", this.name]);
    if (config) await this.configure(config);
    return this;
  }

  get backend(): string {
    return this.env.PULUMI_BACKEND_URL!;
  }

  /** Writes a file into the project, and returns its path. */
  write(relativePath: string, content: string | Uint8Array): string {
    const path = join(this.dir, relativePath);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  /** Sets the program: JavaScript in which `pulumi` and `qoder` are at hand, and `exports.x` is an output. */
  program(source: string): void {
    const imports = 'const pulumi = require("@pulumi/pulumi"), qoder = require("pulumi-qoder");';
    this.write("index.js", `${imports}\n${source}\n`);
  }

  /** Sets config keys, as in the `config` option. */
  async configure(config: Record<string, any>): Promise<void> {
    const entries = Object.entries(config).map(([key, value]) => {
      if (value?.secret !== undefined) return [key, { value: value.secret, secret: true }];
      const structured = typeof value === "object" && { objectValue: value, value: JSON.stringify(value) };
      return [key, { value: String(value), secret: false, ...structured }];
    });
    await this.require(["config", "set-all", "--json", JSON.stringify(Object.fromEntries(entries))]);
  }

  /** Writes a policy pack whose index.js is `source`, and returns what to pass to `--policy-pack`. */
  async policyPack(source: string): Promise<string> {
    this.write("policy/PulumiPolicy.yaml", "runtime: nodejs\n");
    this.write("policy/package.json", JSON.stringify({ name: "policy", version: "1.0.0" }));
    return policyPack(dirname(this.write("policy/index.js", source)));
  }

  /**
   * Throws if the update fails or, unless `settles` is false, if the next preview is not empty. It skips the engine's
   * own preview; `--skip-preview=false` brings that back. A secret output reads "[secret]".
   */
  async up(source?: string, { args = [], env, settles = true }: CallOptions & { settles?: boolean } = {}) {
    if (source !== undefined) this.program(source);
    const result = await this.require(["up", "--yes", "--skip-preview", ...args], env);
    if (settles) {
      const next = await this.preview(undefined, { env });
      if (Object.keys(next.changes).length > 0) throw new Error(`The preview after up is not empty:\n${next.output}`);
    }
    return { ...result, outputs: await this.outputs() };
  }

  /** `changes` counts by operation, without "same" and the stack itself. Reading it throws if the preview failed. */
  async preview(source?: string, { args = [], env }: CallOptions = {}) {
    if (source !== undefined) this.program(source);
    const log = join(this.root, `events-${++this.previews}.jsonl`);
    const result = await this.pulumi(["preview", "--event-log", log, ...args], {
      env: { PULUMI_DEBUG_COMMANDS: "true", ...env },
    });
    const get = () => (succeeded("pulumi preview", result), countChanges(log));
    return Object.defineProperty(result, "changes", { get, enumerable: result.code === 0 }) as Result & {
      changes: Record<string, number>;
    };
  }

  /** Throws on failure. */
  refresh({ args = [], env }: CallOptions = {}): Promise<Result> {
    return this.require(["refresh", "--yes", "--skip-preview", ...args], env);
  }

  /** Throws on failure. */
  destroy({ args = [], env }: CallOptions = {}): Promise<Result> {
    return this.require(["destroy", "--yes", "--skip-preview", ...args], env);
  }

  /** Any Pulumi command. It does not throw on failure. */
  pulumi(args: string[], { env }: { env?: Env } = {}): Promise<Result> {
    return start("pulumi", ["--non-interactive", ...args], this.place(env)).done;
  }

  /** Starts a Pulumi command in a process group of its own, so that `kill()` ends its plugins too. */
  spawn(args: string[], { env }: { env?: Env } = {}): Running {
    const running = start("pulumi", ["--non-interactive", ...args], { ...this.place(env), detached: true });
    this.spawned.push(running);
    return running;
  }

  /** Runs the `pulumi-qoder` command in the project. It does not throw on failure. */
  cli(args: string[], { env }: { env?: Env } = {}): Promise<Result> {
    return start(process.execPath, [join(checkout, "dist/cli/main.js"), ...args], this.place(env)).done;
  }

  /** Every resource in the checkpoint, the stack and its providers included. */
  async state(): Promise<any[]> {
    if (!this.backend.startsWith("file:")) return JSON.parse(await this.exported()).deployment.resources ?? [];
    const file = join(fileURLToPath(this.backend), ".pulumi/stacks", this.project, `${this.name}.json`);
    return JSON.parse(readFileSync(file, "utf8")).checkpoint.latest?.resources ?? [];
  }

  async outputs(): Promise<Record<string, any>> {
    const { outputs = {} } = (await this.state()).find(({ type }) => type === stackType) ?? {};
    return JSON.parse(JSON.stringify(outputs), (_key, value) => (value?.[secretSignature] ? "[secret]" : value));
  }

  /** The text of `pulumi stack export`. */
  async exported(): Promise<string> {
    return (await this.require(["stack", "export"])).stdout;
  }

  /** The same stack, through the Automation API. */
  async automation() {
    const { LocalWorkspace } = await import("@pulumi/pulumi/automation/index.js");
    const envVars = this.env as Record<string, string>;
    return LocalWorkspace.selectStack({ stackName: this.name, workDir: this.dir }, { envVars });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.spawned.map((running) => running.kill()));
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }

  private place(env?: Env) {
    return { cwd: this.dir, env: { ...this.env, ...env } };
  }

  private async require(args: string[], env?: Env): Promise<Result> {
    return succeeded(`pulumi ${args[0]}`, await this.pulumi(args, { env }));
  }
}

function countChanges(eventLog: string): Record<string, number> {
  const lines = readFileSync(eventLog, "utf8").trim().split("\n");
  const events = lines.map((line) => JSON.parse(line));
  const counts: Record<string, number> = events.findLast((event) => event.summaryEvent).summaryEvent.resourceChanges;
  const steps = events.map((event) => event.resourcePreEvent?.metadata);
  if (steps.some((step) => step?.type === stackType && step.op === "create")) counts.create--;
  return Object.fromEntries(Object.entries(counts).filter(([op, count]) => op !== "same" && count > 0));
}
