import { expect, it } from "vitest";
import { runAgent } from "../../provider/automation";
import { folderOf } from "../kinds/support";
import { allowing } from "../support/cloud";
import { deployResource, stackWith } from "../support/stored-stack";
import { useTester } from "./support";

const tester = useTester();
const cli = (...args: string[]) => tester.cli(folderOf({}), ...args);
const run = (options) => runAgent({ env: tester.cloud.env, ...options });

const ask = { name: "Bash", permission_policy: { type: "always_ask" } };
const tools = [{ type: "agent_toolset_20260401", enabled_tools: ["Read", "Bash"], configs: [ask] }];
const createAgent = () => tester.cloud.createAgent({ name: "refunds", model: "auto", system: "30 days", tools }).id;
const createDeployment = (fields = {}) =>
  tester.cloud.create("deployments", {
    name: "nightly",
    agent: createAgent(),
    environment_id: tester.cloud.create("environments", { name: "box" }).id,
    initial_events: [{ type: "user.message", content: [{ type: "text", text: "Sweep." }] }],
    ...fields,
  }).id;
const calls = [{ tool: "Read", input: { path: "the-input" } }, "Bash"];

it("runs a version, prints its calls, denies what asks, and `logs` reads the session back", async () => {
  tester.cloud.editAgent(createAgent(), { system: "90 days" });
  tester.cloud.configure({ model: ({ system }) => ({ calls, reply: `${system}\u001b[2J` }) });

  const { code, stdout, stderr } = await cli("run", "refunds", "How long?", "--version", "1").done;

  const transcript = `message  How long?
call     Read
call     Bash (waits)
denied   Bash
reply    30 days\\u001b[2J
`;
  const { id, budget } = tester.cloud.list("sessions", { includeArchived: true })[0]!;
  expect([code, stderr, budget.max_credit_cost]).toEqual([0, "", "5.00"]);
  expect(stdout).toBe(`${transcript}\nThe turn completed.\nSession ${id}, 0.03 credits.\n`);
  const logs = (await cli("logs", "refunds").done).stdout;
  expect(logs.split("\n\n")).toEqual([expect.stringMatching(`^Session ${id} of refunds version 1: `), transcript]);
  expect((await cli("logs", id, "--verbose").done).stdout).toMatch(
    /Read \{"path":"the-input"\}\nresult +Read: Result for/,
  );
});

it("takes the stack's names, an environment and vaults, and lets a program approve", async () => {
  const { cloud } = tester;
  const configs = [{ name: "Bash", permissionPolicy: { type: "always_ask" } }];
  const own = { name: "Refund desk", model: "auto", tools: [{ ...allowing("Bash")[0], configs }] };
  const stack = stackWith(cloud, [await deployResource(cloud, "Agent", "refunds", own)]);
  const [box, keys] = [cloud.create("environments", { name: "box" }), cloud.create("vaults", { display_name: "keys" })];
  const options = { stack, agent: "refunds", message: "Use Bash", environment: "box", vaults: ["keys"] };

  const { status, sessionId } = await runAgent({ ...options, approve: ({ capability }) => capability === "Bash" });

  expect([status, cloud.toolCalls(sessionId)]).toEqual(["completed", [{ tool: "Bash", outcome: "runs" }]]);
  expect(cloud.get(sessionId)).toMatchObject({ environment_id: box.id, vault_ids: [keys.id] });
  await expect(runAgent({ ...options, agent: "refund" })).rejects.toThrow("Did you mean refunds?");
});

it.for([
  ["error", { error: "Overloaded." }, {}],
  ["timeout", { durationMs: 600_000 }, { timeoutSeconds: 0.2 }],
  ["budget", { durationMs: 600_000, credits: 3 }, { budget: 2 }],
] as const)("ends with the status %s", async ([status, turn, options]) => {
  tester.cloud.configure({ model: () => turn });
  expect(await run({ agent: createAgent(), message: "Go.", ...options })).toMatchObject({ status, reply: "" });
});

it("cancels a deployment's turn on Ctrl-C, and exits 2", async () => {
  createDeployment();
  tester.cloud.configure({ holdTurns: true });
  const running = cli("run", "nightly");
  tester.cloud.fault({ method: "GET", path: /\/events$/, before: () => void running.kill("SIGINT") });
  const { code, stdout } = await running.done;
  expect([code, tester.cloud.list("sessions")[0]!.status]).toEqual([2, "idle"]);
  expect(stdout).toContain("The turn did not complete. The run was interrupted.");
});

it("follows a deployment, masks its variables, and `logs` reads its newest run", async () => {
  const id = createDeployment({ environment_variables: "DB_PASSWORD=correct-horse" });
  tester.cloud.runDeployment(id);
  tester.cloud.configure({ model: () => ({ reply: "It is correct-horse." }) });
  const entries: unknown[] = [];

  const report = await run({ deployment: "nightly", onEntry: (entry) => entries.push(entry) });

  expect(report).toMatchObject({ status: "completed", reply: "It is [secret].", transcript: entries });
  const logs = JSON.parse((await cli("logs", "nightly", "--format", "json").done).stdout);
  expect(logs).toMatchObject({ sessionId: report.sessionId, transcript: entries });
});

it("does not trigger a deployment again after a lost reply", async () => {
  createDeployment();
  tester.cloud.fault({ method: "POST", path: /\/run$/, afterHandling: true, drop: true });
  await expect(run({ deployment: "nightly" })).rejects.toThrow("The run may have started.");
  expect(tester.cloud.list("sessions")).toHaveLength(1);
});

it("removes its environment if the session is refused, and says what a wrong call lacks", async () => {
  const agent = createAgent();
  tester.cloud.fault({ method: "POST", path: "/sessions", status: 400 });
  await expect(run({ agent, message: "Go." })).rejects.toThrow("400");
  await expect(run({ agent, message: " " })).rejects.toThrow("a message that is not empty");
  await expect(run({ deployment: "refunds" })).rejects.toThrow("To run an agent, give a message too.");
  await expect(run({ deployment: "nightly", version: 1 })).rejects.toThrow("A deployment has its own version.");
});

it("starts no session if Qoder refuses the limited network", async () => {
  tester.cloud.configure({ refuseNetworking: true });
  await expect(run({ agent: createAgent(), message: "Go." })).rejects.toThrow(/limited network.*--environment/);
  expect(tester.cloud.list("sessions", { includeArchived: true })).toEqual([]);
});
