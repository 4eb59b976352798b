import { describe, expect, it } from "vitest";
import { formatRevoke } from "../../provider/commands/revoke/format";
import { useCloud, wireTools } from "../support/cloud";
import { addAgent, addDeployment, makeIncident, revoke, roster, server } from "./support";

let cloud;
useCloud((started) => (cloud = started));

const summary = (actions) => actions.map(({ action, name }) => `${action} ${name}`);
const lookup = (description: string) => ({
  type: "custom",
  name: "lookup",
  description,
  input_schema: { type: "object" },
});
const tools = (description = "Finds.", ...names: string[]) => [
  ...wireTools("Bash", "Read", ...names),
  lookup(description),
];

describe("a scheduled deployment that pins an earlier version", () => {
  it.for<[string, object, string[] | undefined, string]>([
    ["nothing else", {}, undefined, "active"],
    ["metadata", { metadata: { team: "search" } }, undefined, "active"],
    ["a description", { description: "Typo fix." }, ["changes description"], "active"],
    ["fewer tools", { tools: wireTools("Bash", "Read") }, ["loses Write, custom:lookup"], "active"],
    ["a prompt", { system: "DRAFT" }, ["changes system"], "paused"],
    ["no prompt", { system: "" }, ["changes system"], "paused"],
    ["a model", { model: "ultimate" }, ["changes model"], "paused"],
    ["a custom tool's text", { tools: tools("DRAFT", "Write") }, ["changes custom:lookup"], "paused"],
  ])("moves to a version with %s", async ([, edit, sideEffects, status]) => {
    const id = addAgent(cloud, "researcher", { system: "Research.", tools: tools("Finds.", "Write") });
    const nightly = addDeployment(cloud, "nightly", id, 1);
    cloud.editAgent(id, edit);

    const report = await revoke(cloud);
    expect(report).toMatchObject({ outcome: "revoked", warnings: [] });
    expect(report.done).toEqual(report.planned);
    expect(report.done.at(-1)!.sideEffects).toEqual(sideEffects);
    expect(cloud.get(nightly)).toMatchObject({ status, agent: { version: cloud.agent(id).version } });
    expect(JSON.stringify(report)).not.toContain("DRAFT");
  });

  it("is paused before it moves, and the report says why, for a member's prompt too", async () => {
    const id = addAgent(cloud, "researcher");
    const lead = addAgent(cloud, "lead", { tools: wireTools("Read"), multiagent: roster([id, 1]) });
    const nightly = addDeployment(cloud, "nightly", lead, 1);
    cloud.editAgent(id, { system: "DRAFT" });

    const text = formatRevoke(await revoke(cloud), "text");
    expect(cloud.writes.slice(-2).map(({ path }) => path)).toEqual([
      `/deployments/${nightly}/pause`,
      `/deployments/${nightly}`,
    ]);
    expect(text.match(/(?<=\): ).*/g)).toEqual([
      "take away Bash",
      "move researcher from version 1 to 3, which also changes system",
      "pause, since its schedule would run version 2 of lead, which also changes system of researcher",
      "move lead from version 1 to 2, which also changes system of researcher",
    ]);
  });

  it("does not move onto another prompt if it cannot be paused", async () => {
    const id = addAgent(cloud, "researcher");
    const nightly = addDeployment(cloud, "nightly", id, 1);
    cloud.editAgent(id, { system: "DRAFT" });
    cloud.fault({ path: `/deployments/${nightly}/pause`, status: 403, times: Infinity });
    expect(await revoke(cloud)).toMatchObject({ outcome: "incomplete", failures: [{ id: nightly }] });
    expect(cloud.get(nightly).agent.version).toBe(1);
  });

  it.for(["custom:lookup", "mcp:github/*", "delegate"])(
    "keeps running when %s itself is revoked",
    async (capability) => {
      const id = addAgent(cloud, "researcher", {
        tools: [...tools(), { type: "mcp_toolset", mcp_server_name: "github" }],
        mcp_servers: [server("github")],
        multiagent: roster([addAgent(cloud, "helper", { tools: wireTools("Read") }), 1]),
      });
      const nightly = addDeployment(cloud, "nightly", id, 1);
      const { done } = await revoke(cloud, { capabilities: [capability] });
      expect(done.map(({ sideEffects }) => sideEffects)).toEqual([undefined, undefined]);
      expect(cloud.get(nightly)).toMatchObject({ status: "active", agent: { version: 2 } });
    },
  );
});

it("moves a deployment without a schedule onto another prompt, and says so", async () => {
  const id = addAgent(cloud, "researcher");
  const { environment_id, initial_events } = cloud.get(addDeployment(cloud, "other", addAgent(cloud, "other")));
  const manual = cloud.create("deployments", { name: "manual", agent: id, environment_id, initial_events }).id;
  cloud.editAgent(id, { system: "DRAFT" });
  expect((await revoke(cloud)).done.at(-1)).toMatchObject({ id: manual, sideEffects: ["changes system"] });
  expect(cloud.get(manual)).toMatchObject({ status: "active", agent: { version: 3 } });
});

describe("an interrupt", () => {
  it("during the first read writes nothing", async () => {
    makeIncident(cloud);
    const controller = new AbortController();
    cloud.fault({ path: "/agents", before: () => controller.abort() });
    await expect(revoke(cloud, { signal: controller.signal })).rejects.toThrow("Interrupted. Nothing was written.");
    expect(cloud.writes).toEqual([]);
  });

  it("during a write reports that write, starts no other, and leaves the rest to another run", async () => {
    const { lead } = makeIncident(cloud);
    const controller = new AbortController();
    cloud.fault({ method: "POST", path: `/agents/${lead}`, before: () => controller.abort() });
    const report = await revoke(cloud, { signal: controller.signal });
    expect(report).toMatchObject({ outcome: "incomplete", interrupted: true, failures: [] });
    expect([summary(report.done), cloud.writes.length]).toEqual([["narrow researcher", "move-pin lead"], 2]);
    expect(report.remaining.map(({ name }) => name).sort()).toEqual([
      "idle",
      "led",
      "nightly",
      "running",
      "waiting",
      "weekly",
    ]);
    expect((await revoke(cloud, { archiveSessions: true })).outcome).toBe("revoked");
  });

  it("does not wait for a canceled turn, and reports its session", async () => {
    const { id } = cloud.startSession(addAgent(cloud, "researcher"));
    cloud.sendMessage(id, "Use Bash", { hold: true });
    cloud.configure({ cancelDelayMs: Infinity });
    const controller = new AbortController();
    cloud.fault({ path: `/sessions/${id}/cancel`, before: () => (cloud.clearRequests(), controller.abort()) });
    expect(await revoke(cloud, { signal: controller.signal })).toMatchObject({
      interrupted: true,
      failures: [{ id, message: expect.stringContaining("has not ended") }],
      remaining: [{ id }],
    });
    expect(cloud.requests.length).toBeLessThan(5);
  });
});
