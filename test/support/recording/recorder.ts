import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { createClient } from "../../../provider/automation/engine/client";
import type { Engine } from "../../../provider/automation/engine/engine";
import { errorMessage, UserError } from "../../../provider/model/errors";
import { stableJson } from "../../../provider/model/json";
import type { Stack } from "../stack";
import { type Call, makeLocal, makePortable, trimEvent, trimState } from "./format";
import { digest, Records } from "./records";

type Listener = (event: any) => void;

/** The stack's settings hold a random salt, and a saved plan is no input of the engine. */
const NOT_READ_BY_PROGRAM = /^Pulumi\.\w+\.yaml$|^package\.json$|plan\.json$/;

/**
 * Stands between a scenario and the engine. Reading the state or the config is not a call: both are stored whenever
 * they may have changed, so that code can read them more or less often without a new recording.
 */
export abstract class ScenarioEngine {
  protected readonly records: Records;
  protected state: any = { resources: [] };
  protected config: any = {};
  /** Whether each preview so far has refreshed. */
  readonly refreshed: unknown[] = [];

  constructor(protected readonly stack: Stack) {
    this.records = new Records(stack.cloud);
  }

  /** `perform` does the real work. A replay does not run it. */
  abstract call<T>(request: any, perform: (real: Engine, emit: Listener) => Promise<T>, onEvent?: Listener): Promise<T>;

  get engine(): Engine {
    return {
      stackName: async () => this.stack.name,
      env: this.stack.env,
      projectName: async () => this.stack.project,
      exportState: async () => structuredClone(this.state),
      config: async () => structuredClone(this.config),
      run: (request, onEvent, signal) => {
        if (request.operation === "preview") this.refreshed.push(request.refresh);
        return this.call(
          { ...request, targets: request.targets?.toSorted(), plannedVersions: undefined },
          (real, emit) => real.run(request, emit, signal),
          onEvent,
        );
      },
      configHistory: (count) => this.call({ operation: "configHistory", count }, (real) => real.configHistory(count)),
    };
  }

  protected given(): Call["given"] {
    const { dir } = this.stack;
    const files = readdirSync(dir, { recursive: true, encoding: "utf8" })
      .filter((file) => !NOT_READ_BY_PROGRAM.test(file) && statSync(join(dir, file)).isFile())
      .sort();
    return {
      files: digest(files.map((file) => [file, readFileSync(join(dir, file), "utf8")])),
      account: digest(stableJson(JSON.parse(JSON.stringify(this.records.snapshot())))),
    };
  }

  protected async localTexts(): Promise<Record<string, string>> {
    const client = await createClient(this.engine);
    await client.close();
    const { cloud, dir } = this.stack;
    return { "<emulator>": new URL(cloud.baseUrl).host, "<project>": dir, "<account>": client.fingerprint() };
  }
}

/** Passes each call to the real engine, and keeps what came of it. */
export class Recorder extends ScenarioEngine {
  readonly calls: Call[] = [];

  constructor(
    stack: Stack,
    private readonly connect: () => Engine,
  ) {
    super(stack);
  }

  async call(request, perform, onEvent?) {
    const { cloud } = this.stack;
    const [given, before, written] = [this.given(), this.records.snapshot(), cloud.writes.length];
    const events: object[] = [];
    const emit = (event) => {
      events.push(...trimEvent(event));
      onEvent?.(event);
    };
    const [outcome]: any[] = await Promise.allSettled([this.records.whilePaused(() => perform(this.connect(), emit))]);

    const call: Call = {
      request,
      given,
      events,
      result: outcome.value,
      error: outcome.reason && errorMessage(outcome.reason),
      writes: cloud.writes.slice(written).map(({ method, path }) => ({ method, path })),
      records: this.records.changesSince(before),
    };
    if (request.operation === "configure") call.config = this.config = await this.connect().config();
    else if (request.operation !== "preview") call.state = trimState((this.state = await this.connect().exportState()));
    this.calls.push(makePortable(call, await this.localTexts()));
    if (outcome.reason) throw outcome.reason;
    return outcome.value;
  }
}

/** Answers each call with what the real engine said to it. It decides nothing: any other call is an error. */
export class Player extends ScenarioEngine {
  /** Why the recording does not fit. It is kept, since the code under test may catch the error. */
  mismatch?: string;
  private writes: Call["writes"] = [];

  constructor(
    stack: Stack,
    readonly remaining: Call[],
  ) {
    super(stack);
    // The emulator's log gains the writes of the recorded runs.
    const { cloud } = stack;
    const [logged, clear] = [Object.getOwnPropertyDescriptor(cloud, "writes")!.get!, cloud.clearRequests];
    vi.spyOn(cloud, "writes", "get").mockImplementation(() => [...logged(), ...this.writes]);
    vi.spyOn(cloud, "clearRequests").mockImplementation(() => {
      this.writes = [];
      clear();
    });
  }

  async call(request, _perform, onEvent?) {
    const next = this.remaining.shift();
    this.mismatch ??= this.findMismatch(JSON.parse(JSON.stringify(request)), next);
    if (this.mismatch) throw new Error(this.mismatch);
    const { events, records, writes, state, config, result, error } = makeLocal(next!, await this.localTexts());

    await this.records.whilePaused(async () => {
      for (const [sequence, event] of events.entries()) {
        // An object is in the account by the time that its step ends.
        const step = event.resOutputsEvent?.metadata;
        const id = (step?.new ?? step?.old)?.id;
        if (id in records) this.records.restore(id, records[id]);
        onEvent?.({ sequence, ...event });
      }
      for (const [id, item] of Object.entries(records)) this.records.restore(id, item);
    });
    this.writes.push(...writes);
    this.state = state ?? this.state;
    this.config = config ?? this.config;
    if (error !== undefined) throw new UserError(error);
    return result as any;
  }

  private findMismatch(request, next?: Call): string | undefined {
    const [asked, given] = [stableJson(request), this.given()];
    if (!next) return `it ends before the call ${asked}`;
    if (asked !== stableJson(next.request)) return `the call is ${asked}, but it has ${stableJson(next.request)}`;
    if (given.files !== next.given.files) return `the project's files differ at the call ${asked}`;
    if (given.account !== next.given.account) return `the emulator's objects differ at the call ${asked}`;
  }
}
