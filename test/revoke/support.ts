import { revokeInAccounts } from "../../provider/commands/revoke";
import type { Emulator } from "../../provider/emulator";
import { clientFor } from "../api/support";
import { wireTools } from "../support/cloud";

export const BUILT_IN = "agent_toolset_20260401";
export const asks = (name: string) => ({ name, permission_policy: { type: "always_ask" } });
export const server = (name: string) => ({ name, type: "url", url: `https://${name}.example.com/mcp` });

export const roster = (...pins: [string, number | string][]) => ({
  type: "coordinator",
  agents: pins.map(([id, version]) => ({ type: "agent", id, version })),
});

export const addAgent = (cloud: Emulator, name: string, fields = {}) =>
  cloud.createAgent({ name, model: "auto", tools: wireTools("Bash", "Read"), ...fields }).id;

export const addDeployment = (cloud: Emulator, name: string, id: string, version?: number) =>
  cloud.create("deployments", {
    name,
    agent: { type: "agent", id, version },
    environment_id: (cloud.list("environments")[0] ?? cloud.create("environments", { name: "default" })).id,
    schedule: { type: "cron", expression: "0 3 * * *", timezone: "UTC" },
    initial_events: [{ type: "user.message", content: [{ type: "text", text: "Use Bash. delegate:researcher Bash" }] }],
  }).id;

/** By default it revokes Bash from `researcher`. */
export const revoke = (cloud: Emulator, settings = {}) =>
  revokeInAccounts(
    { accounts: [{ api: clientFor(cloud.env), objects: [] }] },
    {
      capabilities: ["Bash"],
      ...("all" in settings ? {} : { agents: ["researcher"] }),
      ...settings,
    },
  );

export const canCall = (access: string) => access === "runs" || access === "asks";

/** An agent with Bash, a coordinator that pins its old version, a deployment of each, and sessions in every state. */
export function makeIncident(cloud: Emulator) {
  const researcher = addAgent(cloud, "researcher", {
    system: "Research.",
    description: "Finds things",
    metadata: { team: "search" },
    tools: [{ ...wireTools("Bash", "Read", "Write")[0], configs: [asks("Write")] }],
  });
  const lead = addAgent(cloud, "lead", { tools: wireTools("Read"), multiagent: roster([researcher, 1]) });
  cloud.editAgent(researcher, { system: "Research well." });
  const [nightly, weekly] = [addDeployment(cloud, "nightly", researcher, 1), addDeployment(cloud, "weekly", lead)];
  const start = (agent: string, title: string) => cloud.startSession(agent, { title }).id;
  const [idle, running, waiting] = ["idle", "running", "waiting"].map((title) => start(researcher, title));
  const led = start(lead, "led");
  cloud.sendMessage(running, "Use Bash", { hold: true });
  cloud.sendMessage(waiting, "Use Write, then Bash");
  const other = addAgent(cloud, "other");
  const bystanders = [other, start(other, "unrelated"), addDeployment(cloud, "unrelated", other)];
  return { researcher, lead, nightly, weekly, idle, running, waiting, led, bystanders };
}
