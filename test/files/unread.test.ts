import { renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { loadDeclarations, loadTree } from "../../provider/files";
import { manifest } from "../kinds/table";
import { checkPaths, faultsOf, folderWith } from "./support";

// An object whose file is not read looks deleted, so each of these would remove one.

const AGENT = "---\nmodel: auto\ntools: []\n---\nHelp.";
const tree = (files = {}) => folderWith({ "agents/other.yaml": "model: auto", ...files });
const addresses = (directory: string) => loadTree(directory, "dev", {}).map(({ address }) => address);

it.for([
  ["agents/a.markdown", AGENT, ".md"],
  ["agents/a.mdx", `\uFEFF${AGENT.replaceAll("\n", "\r\n")}`, ".md"],
  ["agents/a", "# The reviewer\n\nmodel: auto", ".yaml"],
  ["agents/a.yaml.txt", "model: auto", ".yaml"],
  ["agents/a.jsonc", '{\n  "model": "auto"\n}', ".json"],
  ["vaults/a.yam", "{}", ".yaml"],
  ["memory_stores/a.ymal", "protect: true", ".yaml"],
])("refuses %s, and reads it once it is renamed", ([name, text, extension]) => {
  const directory = tree({ [name]: text });
  const fault = expect.stringMatching(new RegExp(`^${name}: It looks like .* Name it .*\\${extension}`));
  expect(faultsOf(() => addresses(directory))).toEqual([fault]);
  expect(faultsOf(() => checkPaths([directory]))).toEqual([fault]);

  const address = name.split(".")[0];
  renameSync(join(directory, name), join(directory, address + extension));
  expect(addresses(directory)).toContain(address);
});

it("refuses such a file in a folder of agents too", () => {
  const directory = folderWith({ "b.yaml": "model: auto", "a.markdown": AGENT });
  expect(faultsOf(() => loadDeclarations(directory, "dev", {}))).toEqual([expect.stringContaining("a.markdown: It")]);
});

it.for(["skills/a", "agents/a", "agents/a.yaml", "deployments", "_adopt.dev.yaml"])(
  "refuses %s as a dangling link",
  (name) => {
    const directory = tree({ "skills/b/SKILL.md": manifest("b") });
    symlinkSync("../gone", join(directory, name));
    for (const read of [() => addresses(directory), () => checkPaths([directory])]) {
      expect(faultsOf(read)).toEqual([expect.stringMatching(`^${name}: It (is a link to nothing|does not exist)`)]);
    }
  },
);

it("refuses a link to a skill that Git checked out as a file", () => {
  expect(faultsOf(() => addresses(tree({ "skills/a": "../../shared/a" })))).toEqual([
    expect.stringContaining("skills/a: It is a link that Git checked out as a file"),
  ]);
});

it("still ignores prompts, scripts and an editor's backups", () => {
  const directory = tree({
    "agents/other.yaml~": "model: auto",
    "agents/other.yaml.orig": "model: auto",
    "agents/_old.markdown": AGENT,
    "agents/prompt.txt": "Note: be brief.",
    "agents/check.py": "#!/usr/bin/env python\nname = 1",
    "skills/LICENSE": "See https://example.com/license\n",
  });
  expect(addresses(directory)).toEqual(["agents/other"]);
});

it("refuses a $file that is an LFS pointer", () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 9\n`;
  const directory = tree({ "agents/a.yaml": "model: auto\nsystem: { $file: a.txt }", "agents/a.txt": pointer });
  expect(faultsOf(() => addresses(directory))).toEqual([expect.stringContaining("git lfs pull")]);
});
