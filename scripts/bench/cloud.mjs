// The emulator in a process of its own, so that it takes no time from the benchmark's clock.
import { fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { whenRun } from "../system.mjs";

export const LATENCY_MS = 100;
export const TURN_MS = 2000;

export async function startCloud() {
  const child = fork(fileURLToPath(import.meta.url));
  const answer = async () => (await once(child, "message"))[0];
  const ask = (question) => (child.send(question), answer());
  return {
    env: await answer(),
    /** The number of requests since it was last asked. */
    takeRequests: () => ask("requests"),
    /** Empties the account, and fills it with this many agents and ten idle sessions of each. Gives the agents' ids. */
    seed: (agents) => ask({ seed: agents }),
    /** Gives each agent of the account ten idle sessions. */
    startSessions: () => ask("sessions"),
    reset: () => ask("reset"),
    /** Empties the account, and makes each turn take `TURN_MS`. */
    slowTurns: () => ask("slow"),
    close: () => child.disconnect(),
  };
}

function seed(cloud, agents) {
  cloud.reset();
  const tools = [{ type: "agent_toolset_20260401", enabled_tools: ["Bash", "Grep", "Read"] }];
  const ids = Array.from({ length: agents }, (_, i) => {
    const system = `You review repository ${i}. `.padEnd(1024, "Read the diff. ");
    return cloud.createAgent({ name: `agent-${i}`, model: "auto", system, tools }).id;
  });
  startSessions(cloud, ids);
  return ids;
}

function startSessions(cloud, ids = cloud.agents().map(({ id }) => id)) {
  const environment = cloud.create("environments", { name: "sandbox" });
  for (const id of ids)
    for (let session = 0; session < 10; session++) cloud.startSession(id, { environment_id: environment.id });
}

await whenRun(import.meta.url, async () => {
  const cloud = await createRequire(import.meta.url)("pulumi-qoder/testing").startEmulator({ latencyMs: LATENCY_MS });
  process.on("disconnect", () => cloud.close());
  process.on("message", (question) => {
    if (question === "reset" || question === "slow") cloud.reset();
    if (question === "slow") cloud.configure({ model: () => ({ durationMs: TURN_MS }) });
    if (question === "sessions") startSessions(cloud);
    process.send(question.seed ? seed(cloud, question.seed) : cloud.requests.length);
    cloud.clearRequests();
  });
  process.send(cloud.env);
});
