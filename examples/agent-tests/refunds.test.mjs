// Run it with `vitest run`. To test on a real account, leave out `env`: the tests then spend credits.
import { formatTests, runAgent, runTests } from "pulumi-qoder/automation";
import { startEmulator } from "pulumi-qoder/testing";
import { afterAll, expect, test } from "vitest";
import { model } from "./model.mjs";

const cloud = await startEmulator({ model });
const { env } = cloud;
afterAll(() => cloud.close());

test("the agents in qoder/ pass their cases", async () => {
  const report = await runTests({ directory: "qoder", env });
  expect(report.passed, formatTests(report, "text")).toBe(true);
});

test("a case catches a longer refund window", async () => {
  const { cases } = await runTests({
    agent: { model: "ultimate", system: "Refund an order only within 90 days." },
    cases: [{ name: "late", say: "Refund my order from 60 days ago.", expect: { reply: { lacks: "approved" } } }],
    env,
  });
  expect(cases).toMatchObject([{ result: "fail", reasons: ['reply: It contains "approved".'] }]);
});

test("a live agent answers", async () => {
  cloud.createAgent({ name: "refunds", model: "ultimate", system: "Refund an order only within 30 days." });
  const { status, reply } = await runAgent({ agent: "refunds", message: "Refund my order from 3 days ago.", env });
  expect([status, reply]).toEqual(["completed", "Your refund is approved."]);
});
