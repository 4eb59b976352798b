import { describe, expect, it } from "vitest";
import { formatReport } from "../../provider/automation";
import type { Emulator } from "../../provider/emulator";
import { runDrift } from "../../provider/pipeline/drift/drift";
import { useCloud, wireTools } from "../support/cloud";
import { idOf, Lifecycle, pinOn, type Program } from "../support/lifecycle";
import { byName } from "../support/pipeline";
import { agent, deploy, deployment, sandbox, savePlan } from "./support";

let cloud: Emulator;
useCloud((started) => (cloud = started));

const roster = (...agents) => ({ multiagent: { type: "coordinator", agents } });

/** A member with a coordinator, and a deployment of each. */
const team = (member): Program => ({
  member,
  lead: agent(["Read"], roster(pinOn("member"))),
  sandbox,
  direct: deployment(pinOn("member")),
  nightly: deployment(pinOn("lead")),
});

const toolsOf = (id: string) => cloud.agent(id).tools[0].enabled_tools;
const grant = (id: string, ...names: string[]) => void cloud.editAgent(id, { tools: wireTools(...names) });
const beforeWrite = (id: string, before: () => void) => cloud.fault({ method: "POST", path: `/agents/${id}`, before });
const pins = (stack: Lifecycle) => ({
  lead: cloud.agent(stack.id("lead")).multiagent.agents[0].version,
  direct: cloud.get(stack.id("direct")).agent.version,
  nightly: cloud.get(stack.id("nightly")).agent.version,
});

async function stopsOf(stack: Lifecycle, program: Program, options) {
  stack.program = program;
  cloud.clearRequests();
  const { outcome, stops } = await stack.apply(options);
  expect({ outcome, writes: cloud.writes }).toEqual({ outcome: "stopped", writes: [] });
  return byName(stops, "reason");
}

describe("a saved plan", () => {
  it("stops when one of two new stores becomes writable, or the two change places", async () => {
    const stack = await deploy(cloud, { a: agent(["Read"]), sandbox });
    const store = { type: "MemoryStore", args: {} };
    const program = (mounts: Record<string, string>) => {
      const resources = Object.entries(mounts).map(([name, access]) => ({
        type: "memory_store",
        memoryStoreId: idOf(name),
        access,
      }));
      return { a: agent(["Read"]), sandbox, rules: store, notes: store, d: deployment(pinOn("a"), { resources }) };
    };
    const plan = await savePlan(stack, program({ rules: "read_only", notes: "read_write" }));
    const stopped = { d: "gains write access to memory store rules" };
    expect(await stopsOf(stack, program({ rules: "read_write", notes: "read_write" }), { plan })).toEqual(stopped);
    expect(await stopsOf(stack, program({ notes: "read_only", rules: "read_write" }), { plan })).toEqual(stopped);

    stack.program = program({ notes: "read_write", rules: "read_only" });
    expect(await stack.apply({ plan })).toMatchObject({ outcome: "applied", warnings: [] });
  });

  const joining = (...tools: string[]) => ({ member: agent(tools), lead: agent(["Read"], roster(pinOn("member"))) });
  const apart = { member: agent(["Bash", "Read"]), lead: agent(["Read"]) };

  it("stops when a member's revocation is dropped and its roster entry stays", async () => {
    const stack = await deploy(cloud, apart);
    const plan = await savePlan(stack, joining("Read"));
    expect(await stopsOf(stack, joining("Bash", "Read"), { plan })).toEqual({
      lead: "gains Bash (runs unasked), through member",
    });
  });

  it("stops the update if the program drops the revocation only then", async () => {
    const stack = await deploy(cloud, apart);
    stack.program = joining("Read");
    stack.beforeStep = () => void (stack.program = joining("Bash", "Read"));
    await expect(stack.apply()).rejects.toThrow(/member: .*leaves out the planned change to Bash/);
    expect(cloud.writes).toEqual([]);
  });

  it("stops a gain that reaches a subject made since, outside the stack", async () => {
    const stack = await deploy(cloud, { a: agent(["Read"]) });
    const plan = await savePlan(stack, { a: agent(["Bash", "Read"]) });
    cloud.createAgent({
      name: "outsider",
      model: "ultimate",
      tools: wireTools("Read"),
      ...roster({ type: "agent", id: stack.id("a"), version: "latest" }),
    });
    expect(await stopsOf(stack, stack.program, { plan })).toEqual({ outsider: "gains Bash (runs unasked), through a" });
  });

  it("deletes nothing if the program drops a resource that the plan replaces", async () => {
    const store = { type: "MemoryStore", args: {} };
    const note = (path: string) => ({ type: "Memory", args: { memoryStoreId: idOf("store"), path, content: "Hi." } });
    const stack = await deploy(cloud, { store, note: note("a.md") });
    stack.program = { store, note: note("b.md") };
    stack.beforeStep = () => void (stack.program = { store });
    await expect(stack.apply()).rejects.toThrow("removes the memory, and the plan replaces it");
    expect(cloud.writes).toEqual([]);
  });

  it("keeps a credential whose hosts are edited between the check of its replacement and its removal", async () => {
    const type = "environment_variable";
    const program = (secretName: string): Program => ({
      vault: { type: "Vault", args: {} },
      key: {
        type: "Credential",
        args: { vaultId: idOf("vault"), auth: { type, secretName, secretValue: "v4lue-one" } },
      },
    });
    const stack = await deploy(cloud, program("OLD"));
    const id = stack.id("key");
    const networking = { type: "limited", allowed_hosts: ["db.example.com"] };
    stack.program = program("NEW");
    // The update reads the credential to compare it, and again to remove it.
    const onPlan = () =>
      void cloud.fault({
        path: new RegExp(id),
        skip: 1,
        before: () => void cloud.edit(id, { auth: { type, networking } }),
      });
    await expect(stack.apply({ onPlan })).rejects.toThrow("whose auth was changed after the plan was made");
    expect(cloud.writes).toEqual([]);
  });

  it("finishes an apply that failed after it had updated an agent, and before it moved the pins", async () => {
    const stack = await deploy(cloud, team(agent(["Read"], { system: "One." })));
    const plan = await savePlan(stack, team(agent(["Bash", "Read"], { system: "Two." })));
    for (const name of ["lead", "direct", "nightly"]) {
      cloud.fault({ method: "POST", path: new RegExp(stack.id(name)), status: 403 });
      await expect(stack.apply({ plan })).rejects.toThrow("403");
    }
    expect(await stack.apply({ plan })).toMatchObject({ outcome: "applied", warnings: [] });
    expect(pins(stack)).toEqual({ lead: 2, direct: 2, nightly: 2 });
  });

  it("finishes an apply that failed after it had created some objects", async () => {
    const stack = new Lifecycle(cloud);
    const plan = await savePlan(stack, team(agent(["Bash"])));
    cloud.fault({ method: "POST", path: "/deployments", status: 403 });
    await expect(stack.apply({ plan })).rejects.toThrow("403");
    expect(await stack.apply({ plan })).toMatchObject({ outcome: "applied", warnings: [] });
  });
});

describe("exact", () => {
  const program = (a = "Two.", b = "One.") => ({
    a: agent(["Read"], { system: a }),
    b: agent(["Read"], { system: b }),
  });

  it("stops at another value, another change and a missing change. Only the last passes without it", async () => {
    const stack = await deploy(cloud, program("One."));
    const options = { plan: await savePlan(stack, program()), exact: true };
    for (const gates of [options, { plan: options.plan }]) {
      expect(await stopsOf(stack, program("Three."), gates)).toEqual({
        a: "gives system another value than the plan showed",
      });
      expect(Object.keys(await stopsOf(stack, program("Two.", "Two."), gates))).toEqual(["b"]);
    }
    expect(await stopsOf(stack, program("One."), options)).toEqual({ a: "its update is no longer made" });

    stack.program = program("One.");
    expect(await stack.apply({ plan: options.plan })).toMatchObject({ outcome: "applied" });
  });

  it("pins a secret as a change, stores no hash of it, and pins what is around it", async () => {
    const secrets = (value: string, host = "a.example.com") => ({
      a: agent(["Read"], { system: value }, { secret: ["system"] }),
      vault: { type: "Vault", args: {} },
      key: {
        type: "Credential",
        args: {
          vaultId: idOf("vault"),
          auth: {
            type: "environment_variable",
            secretName: "KEY",
            secretValue: value,
            networking: { type: "limited", allowedHosts: host.split(",") },
          },
        },
      },
    });
    const stack = await deploy(cloud, secrets("first", "a.example.com,b.example.com"));
    const [other, plan] = [await savePlan(stack, secrets("third")), await savePlan(stack, secrets("second"))];
    expect(plan).toEqual(other);
    expect(byName(plan.changes, "leaves").a).toEqual([{ path: ["system"], from: "[secret]", to: "[new secret]" }]);

    const options = { plan, exact: true };
    expect(Object.keys(await stopsOf(stack, secrets("first"), options)).sort()).toEqual(["a", "key"]);
    expect(await stopsOf(stack, secrets("second", "b.example.com"), options)).toEqual({
      key: expect.stringContaining("auth.networking.allowedHosts"),
    });
    stack.program = secrets("third");
    expect(await stack.apply(options)).toMatchObject({ outcome: "applied" });
  });
});

describe("onDrift: keep", () => {
  const drifted = async (stack: Lifecycle) => byName((await runDrift(stack.engine)).changes, "summary");

  it("revokes, writes nothing for a console edit, and leaves it as drift", async () => {
    const program = (...tools: string[]) => ({
      urgent: agent(tools),
      other: agent(["Read"], { description: "Ours." }),
    });
    const stack = await deploy(cloud, program("Bash", "Read"));
    cloud.editAgent(stack.id("other"), { description: "Theirs." });
    expect(await stopsOf(stack, program("Read"), {})).toEqual({ other: "changed description" });

    const report = await stack.apply({ onDrift: "keep" });
    expect(cloud.writes.map(({ path }) => path)).toEqual([expect.stringContaining(stack.id("urgent"))]);
    expect(byName(report.result!.changes, "summary")).toEqual({ urgent: "loses Bash" });
    expect(formatReport(report, "text")).toContain("kept Agent other: changed description");
    expect(await drifted(stack)).toEqual({ other: "changed description" });
    expect(await stopsOf(stack, program("Read"), {})).toEqual({ other: "changed description" });
  });

  it.for([false, true])("merges on one agent, and judges the merge (refreshed first: %s)", async (refreshes) => {
    const program = (system: string, ...tools: string[]) => ({ a: agent(tools, { system }, { secret: ["system"] }) });
    const stack = await deploy(cloud, program("One.", "Bash", "Grep", "Read"));
    const plan = await savePlan(stack, program("One.", "Bash", "Read"));
    cloud.editAgent(stack.id("a"), { system: "Theirs.", tools: wireTools("Grep", "Read") });
    if (refreshes) await stack.refresh();

    const report = await stack.apply({ plan, onDrift: "keep" });
    expect(report.result!.changes).toMatchObject([{ summary: "loses Grep", widens: false }]);
    expect(report.result!.changes[0].reverts).toBeUndefined();
    expect(byName(report.kept!, "summary")).toEqual({ a: "lost Bash; changed system" });
    expect(JSON.stringify(report)).not.toContain("Theirs.");
    expect([toolsOf(stack.id("a")), cloud.agent(stack.id("a")).system]).toEqual([["Read"], "Theirs."]);
    expect(await drifted(stack)).toEqual({ a: "lost Bash; changed system" });
  });

  it("writes nothing where both changed the same leaf, and shows both values", async () => {
    const stack = await deploy(cloud, { a: agent(["Read"], { system: "One." }) });
    cloud.editAgent(stack.id("a"), { system: "Theirs." });
    stack.program = { a: agent(["Read"], { system: "Two." }) };
    await expect(stack.apply({ onDrift: "keep" })).rejects.toThrow(
      'system is "Theirs." in Qoder and "Two." in the program',
    );
    expect(cloud.writes).toEqual([]);
  });

  it("leaves a console pause and a console grant, and takes another tool away", async () => {
    const program = (...tools: string[]) => ({ a: agent(tools), sandbox, nightly: deployment(pinOn("a")) });
    const stack = await deploy(cloud, program("Grep", "Read"));
    cloud.edit(stack.id("nightly"), { status: "paused" });
    grant(stack.id("a"), "Bash", "Grep", "Read");
    stack.program = program("Read");
    expect(await stack.apply({ onDrift: "keep" })).toMatchObject({ outcome: "applied" });
    expect([toolsOf(stack.id("a")), cloud.get(stack.id("nightly")).status]).toEqual([["Bash", "Read"], "paused"]);
  });

  it("does not create an archived agent again, and refuses to update it", async () => {
    const stack = await deploy(cloud, { gone: agent(["Read"]), urgent: agent(["Bash", "Read"]) });
    cloud.archive(stack.id("gone"));
    stack.program = { gone: agent(["Grep"]), urgent: agent(["Read"]) };
    await expect(stack.apply({ onDrift: "keep" })).rejects.toThrow("cannot be both kept that way and updated");
    stack.program = { gone: agent(["Read"]), urgent: agent(["Read"]) };
    expect(byName((await stack.apply({ onDrift: "keep" })).kept!, "summary")).toEqual({
      gone: "was archived or deleted",
    });
    expect(cloud.writes).toHaveLength(1);
    expect(await drifted(stack)).toEqual({ gone: "was archived" });
  });

  it("moves no pin onto a grant that it keeps, and says what the pinned version still has", async () => {
    const stack = await deploy(cloud, team(agent(["Grep", "Read"])));
    grant(stack.id("member"), "Bash", "Grep", "Read");
    stack.program = team(agent(["Read"]));
    const { plan, warnings } = await stack.apply({ onDrift: "keep" });
    expect(byName(plan.changes, "summary")).toEqual({ member: "loses Grep" });
    expect(pins(stack)).toEqual({ lead: 1, direct: 1, nightly: 1 });
    expect(warnings).toContainEqual(expect.stringMatching(/^direct: its pin on member stays.*still grants Grep/));
  });
});

describe("a pin", () => {
  const member = (system: string, ignore?: string[]) => agent(["Read"], { system }, { ignore });

  it.for([
    ["apply", undefined],
    ["apply", ["tools"]],
    ["up", undefined],
    ["up", ["tools"]],
  ])("stays when the console grants Bash during %s (ignoreChanges: %j)", async ([command, ignore]: any) => {
    const stack = await deploy(cloud, team(member("One.", ignore)));
    beforeWrite(stack.id("member"), () => grant(stack.id("member"), "Bash", "Read"));
    stack.program = team(member("Two.", ignore));
    const report = await stack[command]();

    expect(cloud.agent(stack.id("member"))).toMatchObject({ system: "Two.", version: 3 });
    expect(pins(stack)).toEqual({ lead: 1, direct: 1, nightly: 1 });
    for (const name of ["lead", "direct"]) {
      expect(stack.lines).toContainEqual(
        expect.stringMatching(`^warning: ${name}: its pin on member stays.*grants Bash`),
      );
    }
    if (report) expect(report.result.changes.map(({ name }) => name)).toEqual(["member"]);

    // The next plan moves the pins. It undoes the grant first, or shows it.
    expect(byName((await stack.plan()).changes, "summary").direct.includes("gains Bash")).toBe(Boolean(ignore));
    await stack.up();
    expect(pins(stack).direct).toBe(cloud.agent(stack.id("member")).version);
    expect(stack.lines.includes("direct: gains Bash (runs unasked), through member")).toBe(Boolean(ignore));
  });

  it("moves onto an edit that grants nothing, with no more reads than the merge needs", async () => {
    const stack = await deploy(cloud, team(member("One.")));
    beforeWrite(stack.id("member"), () => void cloud.editAgent(stack.id("member"), { description: "Theirs." }));
    await stack.up(team(member("Two.")));
    expect(pins(stack)).toEqual({ lead: 3, direct: 3, nightly: 2 });
    expect(cloud.requests.filter(({ query }) => query.version)).toEqual([]);
  });

  it("stays when the console adds a member to its coordinator during the apply", async () => {
    const stack = await deploy(cloud, team(member("One.")));
    const shell = cloud.createAgent({ name: "shell", model: "ultimate", tools: wireTools("Bash") }).id;
    beforeWrite(stack.id("lead"), () => void cloud.editAgent(stack.id("lead"), roster(stack.id("member"), shell)));
    stack.program = { ...stack.program, lead: agent(["Read"], { ...roster(pinOn("member")), system: "Lead." }) };
    expect((await stack.apply()).warnings).toContainEqual(expect.stringMatching(/^nightly: its pin on lead stays/));
    expect(pins(stack).nightly).toBe(1);
  });

  it("is not created on such a gain, nor on a coordinator whose held pin keeps what the plan revoked", async () => {
    const stack = await deploy(cloud, team(agent(["Grep", "Read"])));
    beforeWrite(stack.id("member"), () => grant(stack.id("member"), "Bash", "Grep", "Read"));
    stack.program = { ...team(agent(["Read"])), added: deployment(pinOn("lead")) };
    await expect(stack.apply()).rejects.toThrow(/added: .*grants Grep.*not written/);

    beforeWrite(stack.id("member"), () => grant(stack.id("member"), "Bash", "Read", "Write"));
    stack.program = { ...team(agent(["Read"], { system: "Two." })), added: deployment(pinOn("member")) };
    await expect(stack.apply({ onDrift: "revert" })).rejects.toThrow(/added: .*grants Write.*not written/);
    expect(cloud.list("deployments")).toHaveLength(2);
  });

  it("is not added without a version to an outside agent that has gained since the plan", async () => {
    const outside = cloud.createAgent({ name: "outside", model: "ultimate", tools: wireTools("Read") }).id;
    const stack = await deploy(cloud, { first: agent(["Read"]), lead: agent(["Read"]) });
    beforeWrite(stack.id("first"), () => grant(outside, "Bash", "Read"));
    stack.program = { first: member("Two."), lead: agent(["Read"], roster({ type: "agent", id: outside })) };
    await expect(stack.apply()).rejects.toThrow(/lead: .*grants Bash/);
    expect(cloud.agent(stack.id("lead")).version).toBe(1);
  });
});

it("applies a program that allows all of a server whose toolset was removed in the console", async () => {
  const program = (toolset) => ({
    worker: {
      type: "Agent",
      args: {
        model: "auto",
        mcpServers: [{ name: "crm", url: "https://crm.test/mcp" }],
        tools: [{ type: "mcp_toolset", mcpServerName: "crm", ...toolset }],
      },
    },
  });
  const stack = await deploy(cloud, program({ configs: [{ name: "refund", enabled: false }] }));
  cloud.editAgent(stack.id("worker"), { tools: [] });
  expect((await stack.apply()).stops).toMatchObject([{ gate: "drift" }]);
  stack.program = program({});
  expect(await stack.apply()).toMatchObject({ outcome: "applied", stops: [] });
});
