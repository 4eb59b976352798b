import { expect, it } from "vitest";
import { argsIn, deploy, projectWith, read } from "./project";
import { TOOLSET } from "./support";

const AGENT = `---
model: auto
system: [{ $file: ../../prompts/rules.md }, "007"]
tools:
  allow: [Read, Bash]
  browser: true
  custom:
    - { name: find, description: Finds., input_schema: { type: object, minProperties: 1 } }
only_in: [staging, production]
stacks:
  production:
    description: 1.10
    tools: { ask: [Grep] }
---
Help.
`;
const REORDERED = `---
# Comments, and every key in another place.
stacks:
  production: { tools: { ask: [Grep] }, description: "1.10" } # live
only_in:
  - production # first
  - staging
tools:
  custom: [{ input_schema: { minProperties: 1, type: object }, description: Finds., name: find }]
  browser: true
  allow:
    - Bash # tests
    - Read
system:
  - $file: ../../prompts/rules.md
  - |
    007
model: auto
---


Help.

`;
const onWindows = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
const treeOf = (agent: string, rules = "One.\nTwo.\n") =>
  projectWith({ "agents/team/a.md": agent, "prompts/rules.md": rules });

it.for(["staging", "production"])(
  "reads the same in %s with a BOM, CRLF, comments and another order of keys",
  (stack) => {
    const expected = argsIn(treeOf(AGENT), stack);
    expect(expected["agents/a"].system).toBe("One.\nTwo.\n\n007\n\nHelp.");
    expect(argsIn(treeOf(onWindows(AGENT), onWindows("One.\nTwo.\n")), stack)).toEqual(expected);
    expect(argsIn(treeOf(REORDERED, "One.\nTwo."), stack)).toEqual(expected);
    expect(argsIn(treeOf(onWindows(REORDERED)), stack)).toEqual(expected);
  },
);

it("keeps a BOM and CRLF when it pulls into a patch, and writes a prompt as text", async () => {
  const saved = onWindows("# Mine\nmodel: auto\ntools: { allow: [Read, Bash] } # few\n");
  const tree = projectWith({ "agents/a.yaml": saved });
  const { cloud, lifecycle, pull } = await deploy(tree, "production");
  const texts = { name: "null", description: "{ $var: token }", system: "a: b\n---\n# no comment" };
  cloud.editAgent(lifecycle.id("a"), { ...texts, tools: [{ type: TOOLSET, enabled_tools: ["Read"] }] });
  await pull();
  const text = read(tree, "agents/a.yaml");
  expect(text.startsWith(saved)).toBe(true);
  expect(text).not.toMatch(/[^\r]\n/);
  expect(argsIn(tree, "production")["agents/a"]).toMatchObject(texts);
});
