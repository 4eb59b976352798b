// Gains that no edit of the program names: they come from doing less, from a replacement, or from an unknown value.
import { describe, expect, it } from "vitest";
import { UNKNOWN } from "../../provider/core/json";
import type { Emulator } from "../../provider/emulator";
import { useCloud, wireTools } from "../support/cloud";
import { idOf, Lifecycle, pinOn, type Program } from "../support/lifecycle";
import { agent, deploy, deployment, sandbox, savePlan } from "./support";

let cloud: Emulator;
useCloud((started) => (cloud = started));

const withDeployment = (args, worker = agent(["Read"]), options = {}): Program => ({
  worker,
  sandbox,
  nightly: deployment(pinOn("worker"), args, options),
});
const at = (expression: string) => ({ expression, timezone: "UTC" });

describe("a saved plan", () => {
  const [daily, hourly] = [at("0 3 * * *"), at("0 * * * *")];

  it.for<[string, object, object, object]>([
    ["a new schedule without its pause", {}, { schedule: daily, paused: true }, { schedule: daily }],
    [
      "another schedule without its pause",
      { schedule: daily },
      { schedule: hourly, paused: true },
      { schedule: hourly },
    ],
    ["an unpause that keeps the schedule", { schedule: daily, paused: true }, {}, { schedule: daily }],
  ])("that shows an idle deployment stops %s", async ([, start, planned, later]) => {
    const stack = await deploy(cloud, withDeployment(start));
    const plan = await savePlan(stack, withDeployment(planned));
    stack.program = withDeployment(later);
    cloud.clearRequests();
    expect(await stack.apply({ plan })).toMatchObject({ outcome: "stopped", stops: [{ name: "nightly" }] });
    expect(cloud.writes).toEqual([]);
    stack.program = withDeployment(planned);
    expect(await stack.apply({ plan })).toMatchObject({ outcome: "applied" });
  });

  it("that shows a secret schedule paused stops it from running", async () => {
    const stack = await deploy(cloud, withDeployment({}));
    const program = (paused: boolean) =>
      withDeployment({ schedule: daily, paused }, undefined, { secret: ["schedule"] });
    const plan = await savePlan(stack, program(true));
    stack.program = program(false);
    expect((await stack.apply({ plan })).outcome).toBe("stopped");
    stack.program = program(true);
    expect((await stack.apply({ plan })).outcome).toBe("applied");
  });

  it("stops a pin from moving onto a later grant that ignoreChanges keeps", async () => {
    const program = (system: string) => withDeployment({}, agent(["Read"], { system }, { ignore: ["tools"] }));
    const stack = await deploy(cloud, program("One."));
    const plan = await savePlan(stack, program("Two."));
    cloud.editAgent(stack.id("worker"), { tools: wireTools("Read", "Bash") });
    expect(await stack.apply({ plan })).toMatchObject({
      outcome: "stopped",
      stops: [{ name: "nightly", reason: expect.stringContaining("gains Bash") }],
    });
  });
});

describe("a replacement", () => {
  /** The engine checks a replacement again as a new resource, so nothing is ignored. */
  async function planReplacement(stack: Lifecycle, program: Program, name: string) {
    const { changes } = await stack.plan(program, { replace: [name] });
    return changes.find((change) => change.name === name)!;
  }

  it("widens if it undoes a pause that ignoreChanges kept", async () => {
    const program = (description: string) => withDeployment({ description }, undefined, { ignore: ["paused"] });
    const stack = await deploy(cloud, program("One."));
    const replace = () => planReplacement(stack, program("Two."), "nightly");
    expect(await replace()).toMatchObject({ action: "replace", widens: false });
    cloud.edit(stack.id("nightly"), { status: "paused" });
    expect(await replace()).toMatchObject({ widens: true, summary: expect.stringContaining("is unpaused") });
  });

  it("widens if it undoes a revocation that ignoreChanges kept", async () => {
    const program = (system: string) => ({ worker: agent(["Bash", "Read"], { system }, { ignore: ["tools"] }) });
    const stack = await deploy(cloud, program("One."));
    cloud.editAgent(stack.id("worker"), { tools: wireTools("Read") });
    expect(await planReplacement(stack, program("Two."), "worker")).toMatchObject({
      widens: true,
      summary: expect.stringContaining("gains Bash"),
    });
  });

  it("widens if the service pins a bare id again, on a version that grants more", async () => {
    const { id } = cloud.createAgent({ name: "outsider", model: "ultimate", tools: wireTools("Read") });
    const multiagent = { type: "coordinator", agents: [{ type: "agent", id }] };
    const program = (system: string) => ({ lead: agent(["Read"], { system, multiagent }) });
    const stack = await deploy(cloud, program("One."));
    cloud.editAgent(id, { tools: wireTools("Read", "Bash") });
    expect((await stack.plan(program("Two."))).widens).toBe(false);
    expect(await planReplacement(stack, program("Two."), "lead")).toMatchObject({
      widens: true,
      summary: expect.stringContaining("gains Bash"),
    });
  });
});

describe("an adoption whose id is not known", () => {
  it("may give an existing vault a credential", async () => {
    const auth = { type: "environment_variable", secretName: "KEY", secretValue: "CANARY" };
    const plan = await new Lifecycle(cloud).plan({
      vault: { type: "Vault", args: { adoptId: UNKNOWN } },
      key: { type: "Credential", args: { vaultId: idOf("vault"), auth } },
    });
    expect(plan.widens).toBe(true);
  });

  it("may take an existing environment's limits away", async () => {
    const plan = await new Lifecycle(cloud).plan({ sandbox: { type: "Environment", args: { adoptId: UNKNOWN } } });
    expect(plan.widens).toBe(true);
  });
});
