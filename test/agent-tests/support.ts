import { join } from "node:path";
import { afterEach, expect } from "vitest";
import { runTests } from "../../provider/automation";
import type { Emulator } from "../../provider/emulator";
import { checkout } from "../../scripts/system.mjs";
import { useCloud } from "../support/cloud";
import { start } from "../support/process";

/** An agent with a tool of every sort, all of which run unasked. */
export const worker = {
  name: "worker",
  model: "auto",
  mcpServers: [{ name: "crm", url: "https://crm.example.com/mcp" }],
  tools: [
    { type: "agent_toolset_20260401" },
    { type: "browser_toolset_20260714" },
    { type: "custom", name: "lookup", description: "Finds an order.", inputSchema: { type: "object" } },
  ],
};

export const isJudge = ({ name }) => name.startsWith("judge-");

/** One emulator for the file. After each test, no scratch object may be live. */
export function useTester() {
  const tester = {
    cloud: undefined as unknown as Emulator,
    run: (options) => runTests({ env: tester.cloud.env, ...options }),
    /** Runs one case on `worker`, and gives its report. */
    async one(test, options = {}) {
      return (await tester.run({ agent: worker, cases: [{ name: "it", say: "Go.", ...test }], ...options })).cases[0]!;
    },
    /** Starts the built command in a folder that has no Pulumi project. */
    cli: (cwd: string, ...args: string[]) =>
      start(process.execPath, [join(checkout, "dist/cli/main.js"), ...args], { cwd, env: tester.cloud.env }),
    scratch: () =>
      (["agents", "sessions", "skills", "environments"] as const)
        .flatMap((collection) => tester.cloud.list(collection))
        .filter(({ metadata }) => metadata?.["pulumi.scratch"]),
    sent: (type: string) =>
      tester.cloud.writes.flatMap(({ body }) => body?.events ?? []).filter((event) => event.type === type),
    /** Records every call of each session, as the service saw it, before the session is deleted. */
    watchCalls() {
      const calls: string[] = [];
      const before = ({ path }) => {
        const seen = tester.cloud.toolCalls(path.split("/").at(-1));
        calls.push(...seen.map(({ tool, outcome }) => `${tool} ${outcome}`));
      };
      tester.cloud.fault({ method: "DELETE", path: /^\/sessions\//, times: Infinity, before });
      return calls;
    },
  };
  useCloud((started) => (tester.cloud = started));
  afterEach(() => expect(tester.scratch()).toEqual([]));
  return tester;
}
