import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { stepsOf } from "./support/guide";

const filesIn = (folder: string, extension: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(extension))
    .map((name) => join(folder, name));
const read = (path: string) => readFileSync(path, "utf8");
const guides = filesIn("docs/guides", ".md");
const manual = ["README.md", ...filesIn("docs", ".md")];

it.for(["README.md", ...guides])("has a test that follows %s, and no block that it cannot run", (path) => {
  expect(stepsOf(read(path))).not.toEqual([]);
  const name = path.replace(/^docs\/guides\/|\.md$/g, "");
  const tests = filesIn("test/release", ".test.ts").map(read);
  expect(tests.some((test) => test.includes("openGuide") && new RegExp(`["/]${name}(\\.md)?"`).test(test))).toBe(true);
});

it("lists every guide and concept in the README", () => {
  const pages = [...guides, ...filesIn("docs/concepts", ".md")];
  expect(pages.filter((path) => !read("README.md").includes(`(${path})`))).toEqual([]);
});

it("links only to pages and headings that exist", () => {
  const anchorsOf = (path: string) =>
    (read(path).match(/(?<=^#+ ).*/gm) ?? []).map((title) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...manual, "CHANGELOG.md"].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, target, anchor]) => {
      const path = target ? join(dirname(page), target) : page;
      return existsSync(path) && (!anchor || anchorsOf(path).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

it("names no commit and no earlier release in the manual", () => {
  expect(manual.filter((page) => /\b0\.1\.0\b|`[0-9a-f]{7}`/.test(read(page)))).toEqual([]);
});
