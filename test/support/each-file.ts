// Runs before each test file. The in-process tests share a process and its modules, so a file must leave no trace.
import { afterAll, vi } from "vitest";
import { isUserSetting } from "../../scripts/sandbox.mjs";

// No test may reach a developer's own account or stacks through a variable of their shell.
for (const name of Object.keys(process.env).filter(isUserSetting)) delete process.env[name];

afterAll(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  vi.useRealTimers();
});
