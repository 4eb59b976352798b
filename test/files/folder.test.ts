import { join } from "node:path";
import { expect, it } from "vitest";
import { loadDeclarations } from "../../provider/files";
import { checkPaths, faultsOf, folderWith, TOOLSET } from "./support";

const PLAIN = "model: auto\n";
const leading = (...members: string[]) =>
  `${PLAIN}tools: [{ type: ${TOOLSET} }]\nmultiagent:\n  type: coordinator\n  agents:\n` +
  members.map((stem) => `    - { $agent: ${stem} }\n`).join("");

const declare = (files: Record<string, string>, stack = "dev") =>
  loadDeclarations(folderWith(files), stack, {}).map(({ stem, options, argsWith }) => ({
    stem,
    options,
    args: argsWith(({ name }) => `<${name}>`) as any,
  }));

it("declares members before their coordinators, and passes over what is no agent", () => {
  const others = {
    "README.md": "",
    "_draft.yaml": "[",
    ".#a.yaml": "[",
    "notes.txt": "",
    "_old/x.yaml": "",
    "img/a.png": "",
  };
  const found = declare({
    ...others,
    "a.yaml": leading("b.v2", "é"),
    "b.v2.YML": leading("é"),
    "e\u0301.json": '{"model":"auto"}',
  });
  expect(found.map(({ stem }) => stem)).toEqual(["é", "b.v2", "a"]);
  expect(found[2].args.multiagent.agents).toEqual(["<b.v2>", "<é>"]);
});

it("gives ids to their own stack only, and to a file that was renamed", () => {
  const files = {
    "a.yaml": PLAIN,
    "new.yaml": `${PLAIN}aliases: [old]\nprotect: true\nretain_on_delete: true\nignore_changes: [mcp_servers, metadata.last_run]`,
    "_adopt.dev.yaml": "a: agent_1\nold: agent_2\ndeleted: agent_3",
  };
  expect(declare(files).map(({ args }) => args.adoptId)).toEqual(["agent_1", "agent_2"]);
  expect(declare(files, "prod")[1]).toEqual({
    stem: "new",
    args: { model: "auto" },
    options: {
      aliases: ["old"],
      protect: true,
      retainOnDelete: true,
      ignoreChanges: ["mcpServers", "metadata.last_run"],
    },
  });
});

it("tells the faults of all files at once", () => {
  const files = {
    "a.yaml": leading("b"),
    "b.yaml": leading("a", "b", "c.yaml", "a"),
    "c.yaml": "model: [",
    "d.json": '{"model": "auto"}',
    "d.yaml": `${PLAIN}aliases: [a]`,
    "_adopt.dev.yaml": "a: 12",
  };
  expect(faultsOf(() => declare(files))).toEqual(
    [
      /^d.yaml: It has the stem of d.json/,
      /^c.yaml:1: /,
      /^d.yaml:2: aliases\[0\] is already a file's stem/,
      /^b.yaml:7: .* names this file itself/,
      /^b.yaml:8: .* Write it as "c"/,
      /^b.yaml:9: .* repeats/,
      /^b.yaml:6: multiagent.agents\[0\] closes a cycle \(a -> b -> a\)/,
      /^b.yaml:9: .* closes a cycle/,
      /^_adopt.dev.yaml:1: a is not given the id/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

it("refuses a folder that is empty or missing, since that would archive every agent", () => {
  expect(faultsOf(() => declare({ "README.md": "" }))[0]).toContain("holds no agent file");
  expect(faultsOf(() => loadDeclarations(join(folderWith(), "none"), "dev", {}))[0]).toContain(
    "none: It does not exist",
  );
});

it("validates files and folders without the variables' values", () => {
  const folder = folderWith({
    "a.yaml": leading("b"),
    "b.yaml": "model: { $var: m }",
    "README.md": "",
    "_adopt.x.yaml": "",
  });
  const paths = (...names: string[]) => names.map((name) => join(folder, name));
  expect(checkPaths([folder])).toBe(2);
  expect(checkPaths(paths("a.yaml", "README.md", "_adopt.x.yaml"))).toBe(1);

  const broken = folderWith({ "a.yaml": leading("b", "c"), "b.yaml": leading("a") });
  expect(faultsOf(() => checkPaths(["a.yaml", "b.yaml", "d.yaml"].map((name) => join(broken, name))))).toEqual([
    expect.stringContaining("no such agent file"),
    expect.stringContaining("closes a cycle"),
    expect.stringContaining("d.yaml: It does not exist"),
  ]);
});

it("finds the same faults in a folder's entries as in the folder", () => {
  const folder = folderWith({
    "a.json": '{ "model": "auto" }',
    "a.yaml": "model: auto",
    "b.yaml": "model: auto\naliases: [a, old]",
    "c.yaml": "model: auto\naliases: [old]",
    "notes.txt": "",
    "team/d.yaml": "model: [",
    "_drafts/e.yaml": "",
  });
  const faultsIn = (...names: string[]) => faultsOf(() => checkPaths(names.map((name) => join(folder, name))));
  const clashes = [
    /^a.yaml: It has the stem of a.json/,
    /^team.d.yaml:1: /,
    /^b.yaml:2: aliases\[0\] is/,
    /^c.yaml:2: aliases\[0\] is/,
  ];
  const expected = clashes.map((each) => expect.stringMatching(each));
  expect(faultsIn(".")).toEqual(expected);
  expect(faultsIn("_drafts", "a.json", "a.yaml", "b.yaml", "c.yaml", "notes.txt", "team")).toEqual(expected);
  expect(faultsIn("a.json", "a.yaml", "b.yaml", "c.yaml")).toEqual(expected.toSpliced(1, 1));
});
