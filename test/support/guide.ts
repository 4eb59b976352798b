// Follows a page of the manual as its reader would. Every fenced block of the page is one of these:
//
// - `console`: each line that starts with "$ " is run by bash, and `export` and `cd` last. The lines below it must be
//   whole lines of its output, in that order; "..." skips any text. Ids, times and fingerprints may differ. A command
//   must exit with 0, unless it ends in a comment such as "# exits 2". A backslash continues a line.
// - `diff`: its first line names a file, as in "# qoder/agents/reviewer.md", and the rest is an edit to that file.
// - any other language: a file, which its first line names in a comment. In Markdown, that line follows the "---".
//
// To get the real output for a page, set GUIDE_TRANSCRIPT to a file. Each command and its output is appended to it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  chmodSync,
  closeSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect } from "vitest";
import { checkout } from "../../scripts/system.mjs";
import { type Stack, type StackOptions, startStack } from "./stack";

type Step =
  | { type: "command"; text: string; prints: string[] }
  | { type: "file"; text: string; path: string }
  | { type: "edit"; text: string; path: string };

export interface GuideOptions extends StackOptions {
  /** Starts in an empty folder. Otherwise it has a project with the stack `dev`, whose program loads `qoder/`. */
  empty?: boolean;
  /** Texts of the page that must differ in a test, such as a host or a port. */
  replace?: Record<string, string>;
}

export function stepsOf(page: string): Step[] {
  return [...page.matchAll(/^( *)(`{3,})(\w*)\n([^]*?)^\1\2$/gm)].flatMap(([, indent, , language, body]): Step[] => {
    const text = body!.replace(new RegExp(`^${indent}`, "gm"), "");
    if (language === "console") {
      const [before, ...commands] = text.replaceAll("\\\n", "").split(/^\$ /m);
      if (before) throw new Error(`This block does not start with a command:\n${text}`);
      return commands.map((command) => {
        const [line, ...prints] = command.split("\n").filter((line) => line.trim());
        return { type: "command", text: line!, prints };
      });
    }
    const [comment, path] = /^(?:---\n)? ?(?:#|\/\/) (\S+\.\w+)\n/.exec(text) ?? [];
    if (!path) throw new Error(`This block is no command, and names no file, so no test can run it:\n${text}`);
    return [
      language === "diff" ? { type: "edit", path, text: text.slice(comment!.length) } : { type: "file", path, text },
    ];
  });
}

const generalized = (text: string) =>
  text
    .replace(/\b([a-z]+)_(?=[a-z]*\d)[0-9a-z]{4,}\b/g, "$1_ID")
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "TIME")
    .replace(/credential [0-9a-f]{8}/g, "credential HASH")
    .replace(/127\.0\.0\.1:\d+/g, "api.qoder.com")
    .replace(/[ \t]+$/gm, "");

function expectLines(output: string, lines: string[], command: string) {
  let rest = generalized(output);
  for (const line of lines.filter((line) => line.trim() !== "...")) {
    const parts = generalized(line).split("...");
    const pattern = new RegExp(`^${parts.map((part) => part.replace(/[^\w\s]/g, "\\$&")).join(".*")}$`, "m");
    const found = pattern.exec(rest);
    expect(found, `"${command}" did not print\n${line}\nIt printed:\n${output}`).not.toBeNull();
    rest = rest.slice(found!.index + found![0].length);
  }
}

export class Guide {
  /** The output of each command so far. */
  readonly outputs: string[] = [];
  private cwd: string;
  private readonly groups: number[] = [];

  constructor(
    readonly stack: Stack,
    private readonly steps: Step[],
  ) {
    this.cwd = stack.dir;
  }

  /** Takes the steps before the next one that contains `text`, so that the test can act as someone else in between. */
  async followUntil(text: string): Promise<void> {
    const count = this.steps.findIndex((step) => step.text.includes(text));
    if (count < 0) throw new Error(`No remaining step of the page contains "${text}".`);
    for (const step of this.steps.splice(0, count)) await this.take(step);
  }

  /** Takes all the remaining steps. */
  async follow(): Promise<void> {
    for (const step of this.steps.splice(0)) await this.take(step);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const group of this.groups) await once(spawn("kill", ["--", `-${group}`], { stdio: "ignore" }), "exit");
    await this.stack[Symbol.asyncDispose]();
  }

  private async take(step: Step): Promise<void> {
    if (step.type === "command") return this.run(step.text, step.prints);
    const path = join(this.cwd, step.path);
    if (step.type === "file") {
      mkdirSync(dirname(path), { recursive: true });
      return writeFileSync(path, step.text);
    }
    const side = (without: RegExp) => step.text.replace(without, "").replace(/^[-+ ]/gm, "");
    const [before, after, text] = [side(/^\+.*\n/gm), side(/^-.*\n/gm), readFileSync(path, "utf8")];
    expect(text).toContain(before);
    writeFileSync(
      path,
      text.replace(before, () => after),
    );
  }

  private async run(command: string, prints: string[]): Promise<void> {
    // The output goes to a file, since a command that runs in the background would keep a pipe open.
    const [log, variables] = ["log", "env"].map((name) => join(this.stack.dir, `../${name}-${this.outputs.length}`));
    const output = openSync(log!, "a");
    const script = `${command}\ncode=$?\nenv -0 > '${variables}'\nexit $code`;
    const shell = spawn("bash", ["-c", script], {
      cwd: this.cwd,
      env: this.stack.env,
      stdio: ["ignore", output, output],
      detached: true,
    });
    if (command.includes(" &")) this.groups.push(shell.pid!);
    const [code] = await once(shell, "exit");
    closeSync(output);

    const printed = readFileSync(log!, "utf8");
    this.outputs.push(printed);
    if (process.env.GUIDE_TRANSCRIPT) appendFileSync(process.env.GUIDE_TRANSCRIPT, `$ ${command}\n${printed}`);
    expect(code, `${command}\n${printed}`).toBe(Number(/# exits (\d)/.exec(command)?.[1] ?? 0));
    expectLines(printed, prints, command);
    const entries = readFileSync(variables!, "utf8").split("\0").filter(Boolean);
    this.stack.env = Object.fromEntries(entries.map((entry) => entry.split(/=([^]*)/, 2)));
    this.cwd = this.stack.env.PWD!;
  }
}

/** Use it as `await using guide = await openGuide("docs/guides/rename.md")`. The environment aims at an emulator. */
export async function openGuide(path: string, { empty, replace = {}, ...options }: GuideOptions = {}): Promise<Guide> {
  const page = readFileSync(join(checkout, path), "utf8");
  const steps = stepsOf(Object.entries(replace).reduce((text, [from, to]) => text.replaceAll(from, to), page));
  const stack = await startStack({ project: "shop", ...options });
  stack.program('qoder.fromDirectory("qoder");');
  if (empty) {
    await stack.pulumi(["stack", "rm", "--yes"]);
    rmSync(stack.dir, { recursive: true });
    mkdirSync(stack.dir);
  }
  if (options.linked !== false) {
    const script = `#!/bin/sh\nexec node '${join(checkout, "dist/cli/main.js")}' "$@"\n`;
    const command = stack.write("../node_modules/.bin/pulumi-qoder", script);
    chmodSync(command, 0o755);
    stack.env.PATH = [dirname(command), stack.env.PATH].join(delimiter);
  }
  return new Guide(stack, steps);
}
