import { openAsBlob, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { UNKNOWN } from "../../provider/core/json";
import { hashBlob, LocalContent } from "../../provider/kinds/content";
import { readFolder } from "../../provider/kinds/skill/package";
import { compareFiles } from "../../provider/runtime/local-content";
import { startRun } from "../support/provider";
import { folderOf, startSubject } from "./support";
import { manifest } from "./table";

const logo = Buffer.from([0x89, 0x0d, 0x0a, 0x00]);
const clean = { "SKILL.md": manifest("review"), "bin/caf\u00e9.sh": "echo\nexit\n", "logo.png": logo };
const skillOf = (text: string) => ({ path: folderOf({ "SKILL.md": manifest("review", text) }) });

describe("a skill's content", () => {
  it("has one hash, and is one upload, on every checkout", async () => {
    const { cloud, subject } = await startSubject("Skill");
    const path = folderOf({
      "logo.png": logo,
      "bin/cafe\u0301.sh": "echo\r\nexit\r\n",
      "SKILL.md": `\uFEFF${manifest("review").replaceAll("\n", "\r\n")}`,
      ".git/config": "private",
      "bin/.DS_Store": "litter",
    });
    const { contentHash } = await subject.up({ path });

    // That of `sha256sum SKILL.md bin/* logo.png | sha256sum` in the clean folder.
    expect(contentHash).toBe("824014b1ff887054aac69e9ff8592f6c1a0e0be416ec516d059ef2c78bd8b913");
    expect(await subject.preview({ path: folderOf(clean) })).toMatchObject({ changed: false });
    const uploaded = Object.entries(clean).map(([name, content]) => [`review/${name}`, Buffer.from(content)]);
    expect(cloud.skillFiles(subject.id)).toEqual(Object.fromEntries(uploaded));
    for (const more of [{ "logo.png": Buffer.from([0x89, 0x0a, 0x00]) }, { empty: "" }]) {
      expect(await subject.preview({ path: folderOf({ ...clean, ...more }) })).toMatchObject({ changed: true });
    }
  });

  it("reads a CRLF or a character that straddles two chunks", async () => {
    const chunks = ["a\r", "\nb", Buffer.from("é").subarray(0, 1), Buffer.from("é").subarray(1), "\r"];
    expect((await hashBlob(new Blob(chunks))).textHash).toBe((await hashBlob(new Blob(["a\nbé\r"]))).bytesHash);
  });

  it("follows a link to a file of its own, and no other", async () => {
    const { subject } = await startSubject("Skill");
    const faultsWith = async (target: string) => {
      const path = folderOf({ ...clean, ".git/config": "private" });
      symlinkSync(target, join(path, "link"));
      return (await subject.preview({ path })).faults;
    };
    expect(await faultsWith("logo.png")).toEqual([]);
    for (const target of [join(folderOf({ key: "private" }), "key"), "..", ".git/config", "missing", "link"]) {
      expect(await faultsWith(target), target).toEqual([expect.stringMatching(/^path holds link, which is a link/)]);
    }
    expect(await faultsWith("bin")).toEqual([expect.stringContaining("neither a file nor a link to one")]);
  });

  it.for([
    [{ "skill.txt": "" }, "path has no SKILL.md"],
    [{ "SKILL.md": "# Review" }, "no front matter"],
    [{ "SKILL.md": "---\nname: a: b\n---\n" }, "is not YAML"],
    [{ "SKILL.md": manifest("Review") }, "no valid name"],
    [{ "SKILL.md": "---\nname: review\n---" }, "no description"],
    [{ "SKILL.md": Buffer.from(manifest("review"), "utf16le") }, "is not UTF-8"],
    [{ ...clean, 'a"b': "" }, "has a quote"],
  ] as const)("is refused at preview (%#)", async ([files, fault]) => {
    const { subject } = await startSubject("Skill");
    expect((await subject.preview({ path: folderOf(files) })).faults).toEqual([expect.stringContaining(fault)]);
  });
});

describe.for([
  { type: "Skill", inside: "", megabytes: 50 },
  { type: "File", inside: "SKILL.md", megabytes: 5 },
])("the path of a $type", ({ type, inside, megabytes }) => {
  it("is refused when it is missing, too large or secret", async () => {
    const { subject } = await startSubject(type);
    const folder = folderOf(clean);
    const path = join(folder, inside);
    const faults = async (args, meta?) => (await subject.preview(args, meta)).faults.join("\n");

    expect(await faults({})).toBe("path is missing. Give a string.");
    expect(await faults({ path: join(folder, "none") })).toMatch(/^path cannot be read \(ENOENT/);
    expect(await faults({ path: join(folder, inside ? "" : "logo.png") })).toMatch(/^path is not a (file|folder)/);
    expect(await faults({ path }, { secret: { path: true } })).toMatch(/^path is secret, but a hash/);
    truncateSync(join(folder, "SKILL.md"), megabytes * 2 ** 20 + 1);
    expect(await faults({ path })).toContain(`${megabytes} MB`);
  });

  it("uploads nothing if its content changed after it was checked", async () => {
    const { cloud } = await startSubject(type);
    const folder = folderOf(clean);
    const { run, provider } = startRun(cloud);
    const __qoder = { name: "it", owner: "test/dev/it" };
    const { inputs } = await provider(type).check({}, { path: join(folder, inside), __qoder });
    writeFileSync(join(folder, "SKILL.md"), manifest("review", "Be rude."));

    await expect(provider(type).create(inputs!)).rejects.toThrow("has changed since this run read it");
    expect(cloud.writes).toEqual([]);
    await run.api.close();
  });

  it("is uploaded again after an interrupted run, with a warning if the content is the same", async () => {
    const { subject } = await startSubject(type);
    const idAfter = async (text: string) => {
      subject.forget();
      await subject.up({ path: join(skillOf(text).path, inside) });
      return subject.id;
    };
    const first = await idAfter("One.");
    expect(await idAfter("One.")).not.toBe(first);
    expect(subject.lines.join()).toContain(`did not take over ${first}`);
    expect(await idAfter("Two.")).not.toBe(first);
    expect(subject.lines.join()).not.toContain(first);
  });

  it("may replace while unknown, and is not read while ignored", async () => {
    const { subject } = await startSubject(type);
    await subject.up({ path: join(folderOf(clean), inside) });

    expect((await subject.preview({ path: UNKNOWN })).replaces).toHaveLength(1);
    expect(subject.lines.join()).toContain("may be replaced");
    const ignore = ["path", "contentHash", ...(inside ? [] : ["name"])];
    expect(await subject.preview({ path: "/none" }, { ignore })).toMatchObject({ faults: [], replaces: [] });
    expect(subject.lines).toEqual([]);
  });
});

describe("a skill's versions", () => {
  it.for([true, false])("grow by one when the connection drops (it had landed: %s)", async (afterHandling) => {
    const { cloud, subject } = await startSubject("Skill");
    await subject.up(skillOf("One."));
    cloud.fault({ method: "POST", drop: true, afterHandling });

    const { latestVersion } = await subject.up({ ...skillOf("Two."), onConflict: "fail" });

    expect(cloud.skillVersions(subject.id)).toMatchObject([{ version: latestVersion }, {}]);
    expect(subject.lines).toEqual(["it: changes its content"]);
  });

  it("do not take another's version for our own whose reply was lost", async () => {
    const { cloud, subject } = await startSubject("Skill");
    await subject.up(skillOf("One."));
    const theirs = () => void cloud.addSkillVersion(subject.id, { "review/SKILL.md": manifest("review", "Theirs.") });
    cloud.fault({ method: "POST", drop: true, before: theirs });

    await expect(subject.up(skillOf("Two."))).rejects.toThrow("the program changes the same part: contentHash");

    expect(String(cloud.skillFiles(subject.id)["review/SKILL.md"])).toContain("Theirs.");
  });

  it("have drifted when one is added that cannot be downloaded", async () => {
    const { cloud, subject } = await startSubject("Skill");
    const args = skillOf("One.");
    await subject.up(args);
    cloud.addSkillVersion(subject.id, { "review/SKILL.md": manifest("review", "Theirs.") });
    cloud.fault({ path: /content$/, status: 403, times: Infinity });

    expect(await subject.refresh()).toBe(true);
    await subject.up(args);
    expect(cloud.skillVersions(subject.id)).toHaveLength(3);
    expect(await subject.refresh()).toBe(false);
  });

  it("cannot be adopted under another name", async () => {
    const { cloud, subject } = await startSubject("Skill");
    const { id } = cloud.create("skills", { files: { "audit/SKILL.md": manifest("audit") } });
    await expect(subject.up({ ...skillOf("One."), adoptId: id })).rejects.toThrow("differs from the program in name");
  });
});

describe("a file", () => {
  it("is uploaded byte for byte, and stays through a rename, other line ends and a tidied name", async () => {
    const { cloud, subject } = await startSubject("File");
    const folder = folderOf({ "a.csv": "1,2\r\n", "b.csv": "1,2\n" });
    await subject.up({ path: join(folder, "a.csv"), name: "data/a.csv" });

    expect(String(cloud.fileContent(subject.id))).toBe("1,2\r\n");
    expect(await subject.refresh()).toBe(false);
    expect(subject.outputs).toMatchObject({ name: "data/a.csv", filename: "a.csv", sizeBytes: 5 });
    expect(subject.outputs.mimeType).toMatch(/^text\/csv/);
    expect(await subject.preview({ path: join(folder, "b.csv") })).toMatchObject({ changed: false });
  });

  it("is not adopted if its size differs", async () => {
    const { cloud, subject } = await startSubject("File");
    const { id } = cloud.create("files", { name: "a", content: "Longer." });
    const adopting = subject.up({ path: join(folderOf({ a: "Short" }), "a"), adoptId: id });
    await expect(adopting).rejects.toThrow("differs from the program in contentHash");
  });
});

describe("content that is saved while a run reads it", () => {
  it("is refused with that cause while it is hashed", async () => {
    const path = join(folderOf({ "brief.txt": "One." }), "brief.txt");
    async function openAndSave(): Promise<any> {
      const blob = await openAsBlob(path);
      writeFileSync(path, "One, and two.");
      return hashBlob(blob);
    }
    const content = new LocalContent(openAndSave, ({ bytesHash }) => ({ contentHash: bytesHash }));

    await expect(content.read(path, {})).rejects.toThrow(/^changed while it was being read/);
  });

  it.each([
    ["packed", (content) => content.upload()],
    ["compared for a plan", (content) => compareFiles({} as any, content)],
  ])("is refused with that cause when it is %s", async (_when, use) => {
    const { path } = skillOf("One.");
    const content = await readFolder(path);
    writeFileSync(join(path, "SKILL.md"), manifest("review", "One, and two."));

    await expect(use(content)).rejects.toThrow("has changed since this run read it");
  });
});
