// Runs before each test file. The in-process tests share a process and its modules, so a file must leave no trace.
import { afterAll, vi } from "vitest";
import { isUserSetting } from "../../scripts/sandbox.mjs";

// No test may reach a developer's own account or stacks through a variable of their shell.
for (const name of Object.keys(process.env).filter(isUserSetting)) delete process.env[name];

afterAll(async () => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  vi.useRealTimers();
  if ("globalStore" in globalThis) await forgetPulumiRun();
});

/** Pulumi's SDK keeps its mocks, config and stack in globals, and has no public call that clears them. */
async function forgetPulumiRun() {
  const { runtime } = await import("@pulumi/pulumi");
  runtime.resetOptions("", "", -1, "", "", false, "");
  delete globalThis.globalStore;
  // While this is enabled, Node 20 runs a hook for every promise.
  globalThis.asyncLocalStorage.disable();
}
