import { afterEach, expect, it, vi } from "vitest";
import { audit, detectDrift } from "../../provider/automation";
import { folderOf } from "../kinds/support";
import { stackWith } from "../support/stored-stack";
import { useTester, worker } from "./support";

// `useTester` fails any test after which a scratch object is live.
const tester = useTester();
afterEach(() => void vi.useRealTimers());

const test = { expect: { never: ["Bash"] } };
const project = () =>
  folderOf({
    "qoder/skills/policy/SKILL.md": "---\nname: policy\ndescription: The policy.\n---\n",
    "qoder/agents/shell.yaml": "model: auto\ntools: Bash\nskills: [{ $ref: skills/policy }]\n",
    "qoder/tests/shell.yaml":
      "agent: { $ref: agents/shell }\ncases: [{ name: it, say: Go., expect: { never: [Bash] } }]",
  });
const turnStarted = () =>
  expect
    .poll(() => tester.cloud.list("sessions").some(({ status }) => status === "running"), { timeout: 40_000 })
    .toBe(true);

async function accountIsClean() {
  const { drifted } = await detectDrift(stackWith(tester.cloud, []), { account: true });
  const { subjects, findings } = await audit({ env: tester.cloud.env });
  return !drifted && subjects.length === 0 && findings.length === 0;
}

it.for([
  ["a pass", [], 0],
  ["a failure", ["Bash"], 2],
] as const)("leaves the account clean after %s", async ([, calls, code]) => {
  tester.cloud.configure({ model: () => ({ calls: [...calls] }) });
  expect(await tester.cli(project(), "test").done).toMatchObject({ code, stderr: "" });
  expect(await accountIsClean()).toBe(true);
});

it.for(["/agents", "/environments", "/sessions", "/skills"])(
  "finds an object whose POST %s lost its reply",
  async (path) => {
    tester.cloud.fault({ method: "POST", path: new RegExp(`^${path}$`), afterHandling: true, drop: true });
    const { cases, cleanup } = await tester.run({ directory: `${project()}/qoder` });
    expect([cases[0]!.result, cleanup.left]).toEqual(["inconclusive", []]);
    expect(await accountIsClean()).toBe(true);
  },
);

it("sends a message and an answer once, although their replies are lost", async () => {
  tester.cloud.configure({ model: () => ({ calls: ["WebFetch"] }) });
  tester.cloud.fault({ method: "POST", path: /\/events$/, afterHandling: true, drop: true, times: 2 });
  expect((await tester.one(test)).result).toBe("pass");
  expect([tester.sent("user.message").length, tester.sent("user.tool_confirmation").length]).toEqual([1, 1]);
});

it("cancels the turn on Ctrl-C, reports, and leaves the account clean", async () => {
  tester.cloud.configure({ holdTurns: true });
  const running = tester.cli(project(), "test");
  await turnStarted();
  const { code, stdout } = await running.kill("SIGINT");
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^inconclusive .*\n +The run was interrupted\./)]);
  expect(await accountIsClean()).toBe(true);
});

it("leaves a killed run's objects for an hour, and then a later run removes them and nothing else", async () => {
  tester.cloud.configure({ holdTurns: true });
  const running = tester.cli(project(), "test");
  await turnStarted();
  await running.kill("SIGKILL");
  const left = tester.scratch().map(({ id }) => id);
  expect(left).toHaveLength(4);
  tester.cloud.configure({ holdTurns: false });
  const run = () => tester.run({ agent: worker, cases: [{ name: "it", say: "Go.", ...test }] });

  expect((await run()).cleanup.leftovers).toEqual([]);
  expect(await accountIsClean()).toBe(true);

  const { metadata } = tester.scratch()[0]!;
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61 * 60_000, shouldAdvanceTime: true });
  expect(await accountIsClean()).toBe(false);
  expect((await run()).cleanup.leftovers.sort()).toEqual(left.sort());
  expect(await accountIsClean()).toBe(true);

  // Someone copied a scratch agent's labels to an agent of their own.
  const { id } = tester.cloud.createAgent({ name: "mine", model: "auto", metadata });
  vi.setSystemTime(Date.now() + 61 * 60_000);
  expect((await run()).cleanup.leftovers).toEqual([]);
  tester.cloud.archive(id);
});

it("leaves another run's objects alone", async () => {
  tester.cloud.configure({ holdTurns: true });
  const first = tester.one(test);
  await turnStarted();
  const theirs = tester.scratch();
  tester.cloud.configure({ holdTurns: false });

  expect((await tester.one(test)).result).toBe("pass");

  expect(tester.scratch()).toEqual(theirs);
  tester.cloud.releaseTurn(tester.cloud.list("sessions")[0]!.id);
  expect((await first).result).toBe("pass");
});

it("does not pass if a scratch object could not be removed, and names it", async () => {
  tester.cloud.fault({ method: "DELETE", path: /^\/agents\//, status: 403 });
  tester.cloud.fault({ method: "POST", path: /^\/agents\/.*\/archive$/, status: 403 });
  const { passed, cleanup } = await tester.run({ agent: worker, cases: [{ name: "it", say: "Go.", ...test }] });
  const { id } = tester.cloud.agents()[0]!;
  expect([passed, cleanup.left]).toEqual([false, [expect.stringContaining(id)]]);
  tester.cloud.archive(id);
});
