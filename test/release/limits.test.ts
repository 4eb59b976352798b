import { join } from "node:path";
import { expect, it } from "vitest";
import { folderWith, TOOLSET } from "../files/support";
import { start } from "../support/process";

// Each case runs the built package in a process with a small heap. Running out of it would end that process.

const DIST = join(__dirname, "../../dist");
const node = (...args: string[]) => start(process.execPath, ["--max-old-space-size=256", ...args]).done;

const times = (count: number, make: (i: number) => string) => Array.from({ length: count }, (_, i) => make(i)).join("");
const aliases = (first: string, level: (alias: string) => string) =>
  `a0: &a0 ${first}\n${times(11, (i) => `a${i + 1}: &a${i + 1} ${level(`*a${i},`.repeat(9))}\n`)}`;
const BOMB = aliases("[]", (all) => `[${all}]`);
const MILLION = 1_000_000;

const CASES: Record<string, [string, RegExp]> = {
  "aliases.yaml": [BOMB, /aliases expand to too much/],
  "aliases-in-front-matter.md": [`---\n${BOMB}---\n`, /aliases expand to too much/],
  "_adopt.aliases.yaml": [BOMB, /aliases expand to too much/],
  "merges.yaml": [aliases("{}", (all) => `{ <<: [${all}] }`), /aliases expand to too much/],
  "long-alias.yaml": [`a: &a ${"x".repeat(MILLION)}\nb: [${"*a,".repeat(5000)}]`, /aliases expand to too much/],
  "brackets.yaml": ["[".repeat(MILLION), /nested deeper than the limit/],
  "brackets-in-json.json": ['{"a":'.repeat(500_000), /nested deeper than the limit/],
  "dashes.yaml": ["- ".repeat(MILLION), /nested deeper than the limit/],
  "closers.yaml": ["]".repeat(MILLION), /not valid YAML/],
  "commas.yaml": [`a: [${",".repeat(500_000)}]`, /not valid YAML/],
  "escapes.yaml": [`a: "${"\\q".repeat(590_000)}"`, /backslash/],
  "more-escapes.yaml": [`a: "${"\\q".repeat(2 * MILLION)}"`, /more than the limit/],
  "lines.yaml": [`system: |\n${"\n".repeat(4 * MILLION)}`, /more than the limit/],
  "values.json": [`{"a":[${"1,".repeat(2 * MILLION)}1]}`, /more than the limit/],
  "lists.yaml": [`model: auto\ntools: [${"[],".repeat(199_000)}]`, /tools has 199000 entries/],
  "text.json": [`{"model":"auto","system":"${"x".repeat(4 * MILLION)}"}`, /system is longer than the limit/],
  "keys.yaml": [`model: auto\n${times(80_000, (i) => `key${i}: 1\n`)}`, /has 80002 keys, over the limit/],
  "_adopt.keys.yaml": [times(80_000, (i) => `key${i}: 1\n`), /is not given the id of an agent/],
  "entries.yaml": [
    `model: auto\ntools:\n${times(9, () => `- { type: ${TOOLSET}, configs: [${"{},".repeat(9999)}] }\n`)}`,
    /name is missing/,
  ],
};

it.for(Object.entries(CASES))("refuses %s", async ([name, [content, expected]]) => {
  const { code, stderr } = await node(
    join(DIST, "cli/main.js"),
    "validate",
    join(folderWith({ [name]: content }), name),
  );
  expect(stderr).toMatch(expected);
  expect(stderr.length).toBeLessThan(30_000);
  expect(code).toBe(1);
});

it("accepts a file with as many large tools as a request can hold", async () => {
  const properties = Object.fromEntries(
    Array.from({ length: 200 }, (_, i) => [`field${i}`, { type: "string", description: "What it is for. ".repeat(4) }]),
  );
  const input_schema = { type: "object", properties };
  const tools = Array.from({ length: 128 }, (_, i) => ({
    type: "custom",
    name: `t${i}`,
    description: "A.",
    input_schema,
  }));
  const folder = folderWith({ "a.json": JSON.stringify({ model: "auto", tools }, null, "\t") });
  expect(await node(join(DIST, "cli/main.js"), "validate", folder)).toMatchObject({ code: 0, stderr: "" });
});
