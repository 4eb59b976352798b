import { isDeepStrictEqual } from "node:util";
import { expect, vi } from "vitest";
import * as commandLine from "../../../provider/automation/engine/cli-engine";
import * as automationApi from "../../../provider/automation/engine/stack-engine";
import { startEmulator } from "../../../provider/emulator";
import { Stack } from "../stack";
import { runCommand } from "./cli";
import { comparable, readRecording, writeRecording } from "./format";
import { Player, Recorder, type ScenarioEngine } from "./recorder";

/** A stack whose `cli()` and `automation()` run in this process, on a recorded or a recording engine. */
export class ScenarioStack extends Stack {
  through!: ScenarioEngine;

  /** For work that needs the real Pulumi. A replay skips `perform`, and restores its result and its effects. */
  recorded<T>(operation: string, perform: () => Promise<T>): Promise<T> {
    return this.through.call({ operation }, perform);
  }

  override configure(config: Record<string, unknown>) {
    return this.through.call({ operation: "configure", config }, () => super.configure(config));
  }

  override cli(args: string[]) {
    return runCommand(args, this.dir);
  }

  /** `play` connects the pipeline to the scenario's engine, whichever stack it is given. */
  override async automation(): Promise<any> {
    return {};
  }

  override async state() {
    return (await this.through.engine.exportState()).resources as any[];
  }
}

type Scenario = (stack: ScenarioStack) => Promise<void>;

/**
 * Runs a scenario. `replay` starts no engine. `record` and `check` run the real one, and then write the recording or
 * compare it.
 */
export async function play(name: string, mode: "replay" | "record" | "check", run: Scenario): Promise<void> {
  const cloud = await startEmulator();
  await using stack = new ScenarioStack(cloud, true, { env: cloud.env });
  if (mode === "replay") stack.env = cloud.env;
  else await stack.init();
  stack.write("Pulumi.yaml", "name: test\nruntime: { name: nodejs, options: { typescript: false } }\n");
  stack.program("");
  try {
    await (mode === "replay" ? replay(name, stack, run) : runOnEngine(name, stack, run, mode));
  } finally {
    vi.restoreAllMocks();
  }
}

const remedy = (name: string) => `If the change is intended, run \`npm run record -- ${name}\`.`;

async function replay(name: string, stack: ScenarioStack, run: Scenario) {
  const player = new Player(stack, readRecording(name));
  connect(stack, player);
  const [outcome] = await Promise.allSettled([run(stack)]);
  if (outcome.status === "rejected" && !player.mismatch) throw outcome.reason;
  const [unused] = player.remaining;
  const mismatch = player.mismatch ?? (unused && `its call ${JSON.stringify(unused.request)} was never made`);
  if (mismatch) throw new Error(`The recording no longer fits the scenario: ${mismatch}. ${remedy(name)}`);
}

async function runOnEngine(name: string, stack: ScenarioStack, run: Scenario, mode: "record" | "check") {
  const { cliEngine } = commandLine;
  const pulumi = { command: "pulumi", workDir: stack.dir, env: stack.env };
  const recorder = new Recorder(stack, () => cliEngine(pulumi, stack.name));
  connect(stack, recorder);
  await run(stack);

  const [stored, { calls }] = [readRecording(name), recorder];
  if (mode === "check") {
    expect(calls.map(comparable), `The engine differs from the recording. ${remedy(name)}`).toEqual(
      stored.map(comparable),
    );
  } else {
    // A call that differs only in the order of its events stays as it is stored.
    const isSame = (i: number) => stored[i] && isDeepStrictEqual(comparable(stored[i]), comparable(calls[i]!));
    writeRecording(
      name,
      calls.map((call, i) => (isSame(i) && call.error === undefined ? stored[i]! : call)),
    );
  }
}

function connect(stack: ScenarioStack, through: ScenarioEngine) {
  stack.through = through;
  vi.spyOn(commandLine, "cliEngine").mockReturnValue(through.engine);
  vi.spyOn(automationApi, "stackEngine").mockReturnValue(through.engine);
}
