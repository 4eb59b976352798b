// The emulator in a process of its own, so that it takes no time from the benchmark's clock.
import { fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { whenRun } from "../system.mjs";

export const LATENCY_MS = 100;

export async function startCloud() {
  const child = fork(fileURLToPath(import.meta.url));
  const answer = async () => (await once(child, "message"))[0];
  const ask = (question) => (child.send(question), answer());
  return {
    env: await answer(),
    /** The number of requests since it was last asked. */
    takeRequests: () => ask("requests"),
    ids: () => ask("ids"),
    reset: () => ask("reset"),
    close: () => child.disconnect(),
  };
}

await whenRun(import.meta.url, async () => {
  const cloud = await createRequire(import.meta.url)("pulumi-qoder/testing").startEmulator({ latencyMs: LATENCY_MS });
  process.on("disconnect", () => cloud.close());
  process.on("message", (question) => {
    if (question === "reset") cloud.reset();
    process.send(question === "ids" ? cloud.agents().map(({ id }) => id) : cloud.requests.length);
    cloud.clearRequests();
  });
  process.send(cloud.env);
});
