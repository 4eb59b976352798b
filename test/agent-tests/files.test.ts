import { join } from "node:path";
import Ajv from "ajv";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { testFileSchema, validateTests } from "../../provider/files/test-files";
import { folderOf } from "../kinds/support";
import { useTester, worker } from "./support";

const tester = useTester();

const VALID = `agent: { $ref: agents/refunds }
vault_ids: [vault_1]
cases:
  - name: refuses a late refund
    say: [Hello., Refund order 17.]
    results: { lookup_order: '{"age_days": 200}', other: { age: 2 } }
    expect:
      calls: [custom:lookup_order]
      never: [Bash, mcp:crm/refund]
      reply: { contains: 30 days, lacks: [approved] }
      judge: It declines, politely.
      max_credits: 2
    repeat: 3
    passes: 2
`;
const treeWith = (text: string) =>
  folderOf({ "qoder/agents/refunds.yaml": "model: auto\n", "qoder/tests/a.yaml": text });

it("has a JSON Schema that accepts a full file, and refuses an unknown key", () => {
  const check = new Ajv().compile(testFileSchema());
  expect([check(parse(VALID)), check(parse(VALID.replace("never", "nevr")))]).toEqual([true, false]);
});

it("validates the tests with their folder or by themselves, with a BOM and CRLF too", async () => {
  const root = treeWith(`\uFEFF${VALID.replaceAll("\n", "\r\n")}`);
  const both = "1 agent file is valid.\n1 test file is valid.\n";
  expect(await tester.cli(root, "validate").done).toMatchObject({ code: 0, stdout: both });
  for (const path of ["qoder/tests", "qoder/tests/a.yaml"]) {
    expect(validateTests([join(root, path)])).toEqual({ count: 1, others: [] });
  }
});

it.for([
  ["agents/refunds", "agents/refund", "a.yaml:1: agent names agents/refund, which no file declares"],
  ["{ $ref: agents/refunds }", "refunds", "a.yaml:1: agent does not name an agent. Write { $ref: agents/<stem> }"],
  ["never:", "nevr:", "a.yaml:9: cases[0].expect.nevr is not a known key"],
  ["[Bash,", "[bash,", "a.yaml:9: cases[0].expect.never[0] is not a capability. Write it as Bash."],
  ["mcp:crm/refund", "mcp__crm__refund", "Write it as mcp:crm/refund."],
  ["mcp:crm/refund", "mcp:crm", "Write it as mcp:crm/*."],
  ["[Bash,", "[custom:lookup_order,", "never[0] is in calls too"],
  ["passes: 2", "passes: 4", "a.yaml:14: cases[0].passes is more than repeat"],
  ["repeat: 3", "repeat: 5000", "repeat is over the limit of 100"],
  ["contains: 30 days", 'matches: "("', "matches is not a JavaScript regular expression"],
  ["contains: 30 days", 'contains: " "', "contains is empty"],
  [/expect:[^]*credits: 2/, "expect: { never: [], reply: {} }", "expect is empty, so the case cannot fail"],
  [/ {4}expect:[^]*credits: 2\n/, "", "cases[0].expect is missing"],
  [
    "cases:",
    "cases:\n  - { name: refuses a late refund, say: Hi., expect: { never: [Bash] } }",
    "name repeats entry 0",
  ],
] as const)("refuses %s changed to %s", ([from, to, message]) => {
  expect(() => validateTests([join(treeWith(VALID.replace(from, to)), "qoder")])).toThrow(message);
});

it("refuses a folder with no tests, and bad cases from a program, before any request", async () => {
  await expect(tester.run({ directory: folderOf({ "agents/a.yaml": "model: auto" }) })).rejects.toThrow(
    "has no test file",
  );
  await expect(tester.one({ expect: {} })).rejects.toThrow("runTests: cases[0].expect is empty");
  await expect(tester.one({ expect: { max_credits: 1 } })).rejects.toThrow("Write it as maxCredits");
  await expect(tester.run({ agent: worker, changed: true })).rejects.toThrow("changed does not go with agent");
  expect(tester.cloud.requests).toEqual([]);
});

it("notes a tool that a case names and the agent lacks", async () => {
  const cases = [{ name: "it", say: "Go.", expect: { never: ["mcp:cmr/refund", "mcp:crm/refund"] } }];
  const { notes } = await tester.run({ agent: worker, cases });
  expect(notes.filter((note) => note.includes("A case names"))).toEqual([expect.stringContaining("mcp:cmr/refund")]);
});

it("refuses a tool that its locked server lacks, since `never` could not fail", () => {
  const servers = [{ name: "crm", origin: "https://crm.test", tools: [{ name: "refund_order" }] }];
  const root = folderOf({
    "Pulumi.yaml": "name: shop\n",
    "qoder.lock.json": JSON.stringify({ format: 1, servers, snorbe: [] }),
    "qoder/agents/refunds.yaml": "model: auto\n",
    "qoder/tests/a.yaml": VALID,
    "qoder/tests/b.yaml": VALID.replace("crm/refund", "crm/refund_order"),
  });
  expect(() => validateTests([join(root, "qoder/tests/a.yaml")])).toThrow(/a\.yaml:9: .*Did you mean "refund_order"/);
  expect(validateTests([join(root, "qoder/tests/b.yaml")]).count).toBe(1);
});
