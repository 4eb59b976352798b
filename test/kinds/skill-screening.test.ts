import { execFileSync } from "node:child_process";
import { appendFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readFolder } from "../../provider/kinds/skill/package";
import { canaries, harmlessTexts } from "../support/canaries";
import { folderOf, startSubject } from "./support";
import { manifest } from "./table";

const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"4d7a".repeat(16)}\nsize 2048\n`;

/** A project with the skill `review`. Paths start at the project. */
function project(files: Record<string, string>) {
  const root = folderOf({ "Pulumi.yaml": "name: p", "review/SKILL.md": manifest("review"), ...files });
  const path = join(root, "review");
  return {
    path,
    git: (...args: string[]) => execFileSync("git", args, { cwd: root, stdio: "pipe" }),
    uploads: async () => Object.keys((await readFolder(path)).files!),
    refusal: () => readFolder(path).then(String, (error) => error.message),
  };
}

/** Adds to `.skillignore` the line that the refusal offers. */
function follow(path: string, refusal: string, choice: "leaves the file out" | "uploads it") {
  appendFileSync(join(path, ".skillignore"), `${new RegExp(`"([^"]+)" ${choice}`).exec(refusal)![1]}\n`);
}

describe.for([
  ["Git ignores", { ".gitignore": "*.env", "review/a [1]/prod.env": "A=b" }, "what Git ignores"],
  ["has a token", { "review/a [1]/prod.env": canaries[0].text }, "a key or token"],
  ["is an LFS pointer", { "review/a [1]/prod.env": POINTER }, "git lfs pull"],
] as const)("a skill's file that %s", ([, files, reason]) => {
  it("is refused, and nothing is written", async () => {
    const { cloud, subject } = await startSubject("Skill");
    const { message } = await subject.up({ path: project(files).path }).catch((error) => error);
    expect(message).toContain(reason);
    expect(message).toContain("a [1]/prod.env");
    expect(message).not.toContain(canaries[0].secret);
    expect(cloud.writes).toEqual([]);
  });

  it.for([
    ["leaves the file out", ["SKILL.md"]],
    ["uploads it", ["SKILL.md", "a [1]/prod.env"]],
  ] as const)("follows the line that %s", async ([choice, uploaded]) => {
    const { path, git, refusal, uploads } = project(files);
    git("init");
    follow(path, await refusal(), choice);
    expect(await uploads()).toEqual(uploaded);
  });
});

it.for([true, false])("reads Git's rules at every level (in a repository: %s)", async (inRepository) => {
  const { git, refusal } = project({
    ".gitignore": "*.log\r\n/review/out/\r\n",
    "review/.gitignore": ".npmrc\n!keep.log",
    "review/sub/.gitignore": "*.pem",
    ...Object.fromEntries(
      [".npmrc", "a.log", "keep.log", "out/x", "sub/key.pem", "top.pem", ":é.log"].map((name) => [
        `review/${name}`,
        "x",
      ]),
    ),
  });
  if (inRepository) git("init");
  expect(await refusal()).toContain(": .npmrc, :é.log, a.log, out/x, sub/key.pem. To keep");
});

it("uploads an ignored file once it is committed, and one in a folder that .skillignore brings back", async () => {
  const files = { ".gitignore": "*.log\ndist", "review/a.log": "x", "review/dist/a.js": "x" };
  const { git, uploads } = project({ ...files, "review/.skillignore": "!dist/" });
  git("init");
  git("add", "--force", "review/a.log");
  expect(await uploads()).toEqual(["SKILL.md", "a.log", "dist/a.js"]);
});

it("judges a skill that Git ignores as a whole by its own .gitignore", async () => {
  const { path, git, refusal, uploads } = project({ ".gitignore": "review", "review/a.log": "x" });
  git("init");
  expect(await uploads()).toEqual(["SKILL.md", "a.log"]);
  writeFileSync(join(path, ".gitignore"), "*.log");
  expect(await refusal()).toContain(": a.log.");
});

it("refuses a token of each form, whatever pattern brings its file back, and no usual example", async () => {
  for (const { form, text } of canaries) {
    const { refusal } = project({ "review/notes.md": `Use this:\n${text}\n`, "review/.skillignore": "!*.md" });
    expect(await refusal(), form).toContain("a key or token: notes.md");
  }
  expect(await project({ "review/notes.md": harmlessTexts.join("\n") }).uploads()).toEqual(["SKILL.md", "notes.md"]);
});

it("refuses a .skillignore that is a dangling link", async () => {
  const { path, refusal } = project({});
  symlinkSync("gone", join(path, ".skillignore"));
  expect(await refusal()).toContain("is a link to nothing");
});

it("refuses a File that is an LFS pointer, and uploads it once it is pulled", async () => {
  const { cloud, subject } = await startSubject("File");
  const path = join(folderOf({ "a.pdf": POINTER.replaceAll("\n", "\r\n") }), "a.pdf");
  await expect(subject.up({ path })).rejects.toThrow(/path is a Git LFS pointer.*git lfs pull/);
  expect(cloud.writes).toEqual([]);
  rmSync(path);
  writeFileSync(path, "%PDF-1.4");
  expect(await subject.up({ path })).toMatchObject({ sizeBytes: 8 });
});
