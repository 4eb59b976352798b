// The pages that come from the built command and from the package's own tables.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { checkout } from "../system.mjs";

const load = (path) => createRequire(import.meta.url)(join(checkout, "dist", path));

export const code = (text) => `\`${text}\``;

export const table = (heads, rows) =>
  [heads, heads.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", " ")).join(" | ")} |\n`)
    .join("");

export function commandsPage() {
  const help = (...args) =>
    execFileSync(process.execPath, [join(checkout, "dist/cli/main.js"), ...args, "--help"], { encoding: "utf8" });
  const overview = help();
  const names = /^Commands:\n((?: .*\n)+)/m.exec(overview)[1].match(/(?<=^ {2})(?!help)[a-z]+/gm);
  const sections = names.map((name) => {
    const text = help(name);
    if (!/^Examples?:/m.test(text)) throw new Error(`The help of ${name} has no example.`);
    return `## ${name}\n\n\`\`\`text\n${text.trimEnd()}\n\`\`\`\n`;
  });
  return [`# Commands\n\n\`\`\`text\n${overview.trimEnd()}\n\`\`\`\n`, ...sections].join("\n");
}

export function findingsPage() {
  const rows = load("access/findings.js").FINDING_TYPES.map((it) => [code(it.code), it.severity, it.description]);
  return `# The findings of \`audit\`\n\n${table(["Code", "Severity", "When"], rows)}`;
}

export function doctorPage() {
  const sections = load("commands/doctor/index.js").CHECK_GROUPS.map(({ flags, checks }) => {
    const rows = checks.map((check) => [code(check.code), check.description]);
    return `## ${code(`doctor ${flags}`.trim())}\n\n${table(["Code", "Checks that"], rows)}`;
  });
  return ["# The checks of `doctor`\n", ...sections].join("\n");
}

export function replacementsPage() {
  const rows = load("kinds/index.js").kinds.map(({ type, fields, remote, removal }) => {
    const whole = Object.keys(fields).filter((name) => fields[name].replaces);
    const causes = [...whole.map(code), ...(remote.requiresReplacement ? ["the arguments that say so"] : [])];
    return [code(type), causes.join(", ") || "nothing", removal.routes.map(code).join(", ")];
  });
  const heads = ["Resource", "Is replaced by a change of", "`onDelete`, the default first"];
  return `# Replacements and removals\n\n${table(heads, rows)}`;
}
