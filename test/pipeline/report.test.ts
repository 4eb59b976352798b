import { expect, it } from "vitest";
import { formatReport } from "../../provider/automation";
import { agent } from "../../provider/kinds/agent";
import { noDetails, textDiffs } from "../../provider/pipeline/report/difference";

const change = (fields) => ({
  ...{ urn: "u", type: "Agent", action: "update", unknown: [], leaves: [], lines: [fields.summary] },
  ...noDetails(),
  ...fields,
});
const planOf = (changes, warnings: string[] = []): any => {
  const widens = changes.some((each) => each.widens);
  return {
    format: 1,
    report: "plan",
    stack: "dev",
    changes,
    outputs: [],
    unchanged: 3,
    widens,
    destroys: false,
    warnings,
  };
};
const prompt = (from, to) => textDiffs(agent, [{ field: "system", leaf: "", from, to }], [], []);

function reportsWith(text) {
  const entry = change({ name: text, summary: `gains custom:${text}`, texts: prompt("Old.", `${text}\n${text}`) });
  const plan = planOf([{ ...entry, reverts: { summary: text } }], [text]);
  const stops = [{ ...entry, gate: "plan", reason: text }];
  const found = {
    pins: [{ ...entry, agent: text }],
    unmanaged: [{ id: text, type: "Agent", name: text }],
    unchecked: [],
  };
  return [
    plan,
    { ...plan, report: "apply", outcome: "stopped", plan, stops },
    { ...plan, report: "drift", drifted: true, checked: 1, changes: [{ ...entry, status: "changed" }], ...found },
  ];
}

/** What CommonMark leaves outside code: fenced blocks and spans end at the first run of backticks that matches. */
const outsideCode = (markdown) =>
  markdown
    .replace(/^(`{3,})diff\n[^]*?^ {0,3}\1`* *$/gm, "")
    .replace(/<code>[^<@`]*<\/code>/g, "")
    .replace(/(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)/g, "");

it.for([
  "**EVIL** [EVIL](https://example.com) # EVIL",
  "</code></summary></details><img src=EVIL>",
  "@EVIL #1",
  "`EVIL`` ```EVIL`",
  "```\nEVIL\n ````\nEVIL",
  "a | EVIL \\| EVIL \\\\| EVIL \\",
  "\u001b[2JEVIL\u009b31m\r\u202eEVIL\n::error::EVIL",
])("keeps %j as text in every report", (text) => {
  for (const report of reportsWith(text)) {
    const [plain, markdown, json] = (["text", "markdown", "json"] as const).map((f) => formatReport(report, f));
    expect(markdown).toContain("EVIL");
    expect(outsideCode(markdown)).not.toContain("EVIL");
    const rows = markdown.split("\n").filter((line) => line.startsWith("|"));
    for (const row of rows) expect(row.split(/(?<!\\)\|/)).toHaveLength(5);
    expect(rows.join()).not.toContain("\\\\|");
    expect((plain + markdown + json).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    expect(plain).not.toMatch(/^\s*::/m);
    expect(JSON.parse(json)).toEqual(report);
  }
});

it("lays a plan out for a pull request", () => {
  const lines = ["gains MCP server git", "reaches https://example.com/git"];
  const plan = planOf([
    change({ name: "reviewer", summary: "gains MCP server git", widens: true, lines }),
    change({ name: "writer", summary: "changes system", texts: prompt("Be brief.\nCite.", "Be kind.\nCite.") }),
  ]);
  expect(formatReport(plan, "markdown").split("\n")).toEqual([
    "### Plan for `dev`",
    "",
    "2 to update, 3 unchanged. 1 widens.",
    "",
    "| | Resource | What changes |",
    "| --- | --- | --- |",
    "| update, **widens** | `reviewer` | `gains MCP server git`<br>`reaches https://example.com/git` |",
    "| update | `writer` | `changes system`<br>Diff below: `system` |",
    "",
    "<details><summary><code>writer</code>: system</summary>",
    "",
    "```diff",
    "@@ -1,2 +1,2 @@",
    "-Be brief.",
    "+Be kind.",
    " Cite.",
    "```",
    "",
    "</details>",
    "",
  ]);
});

it("cuts Markdown to fit a comment, diffs before rows, and says what is missing", () => {
  const texts = prompt("a\n".repeat(25_000), "b\n".repeat(25_000));
  const fleet = (size) =>
    planOf(
      Array.from({ length: size }, (_, i) => change({ name: `a${i}`, summary: "gains Bash", widens: true, texts })),
    );
  const [some, many] = [20, 2000].map((size) => formatReport(fleet(size), "markdown"));
  for (const markdown of [some, many]) expect(markdown.length).toBeLessThanOrEqual(65_536);
  expect(some).toMatch(/`a19`.*more characters left out.*comment:\*\* 13 text diffs/s);
  const missing = 2000 - many.match(/^\| update/gm)!.length;
  expect(many).toContain(`${missing} rows (${missing} widening, 0 destroying), 2000 text diffs`);
});
