import { lstatSync, openAsBlob } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { text } from "node:stream/consumers";
import ignore from "ignore";
import { UserError } from "../../core/errors";
import { NotTextError, readPlainText } from "../content";

export const IGNORE_FILE = ".skillignore";
const MAX_IGNORE_KB = 64;

/** Version control, file managers and Python create these, so they differ between checkouts. */
const ALWAYS_EXCLUDED = new Set([".git", ".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__"]);

const DOTENV = /^\.env(\.|$)/i;
/** By convention these list the variables without their values. */
const DOTENV_TEMPLATE = /\.(example|sample|template)$/i;

/** Whether a folder with no rules of its own would leave out the file at this relative POSIX path. */
export const isExcludedByDefault = (path: string): boolean =>
  path.split("/").some((name) => ALWAYS_EXCLUDED.has(name) || name === IGNORE_FILE || DOTENV.test(name));

/** Each function takes a relative POSIX path. The path of a folder ends in "/". */
export interface Rules {
  filter(path: string): { included: boolean; warning?: string };
  /** Whether a `!` line matches the file or a folder above it. */
  bringsBack(path: string): boolean;
  /** Whether a `!` line has the file's own path. A pattern such as `!*.md` does not show that anyone has read it. */
  vouchesFor(path: string): boolean;
}

/** Gives the line that matches this path and no other. */
export const lineFor = (path: string): string => `/${path.replace(/[*?[]| $/g, "\\$&")}`;

/** Reads the rules for a skill's folder: the fixed exclusions, and those in its `.skillignore`. */
export async function readRules(root: string): Promise<Rules> {
  const saved = await readIgnoreFile(join(root, IGNORE_FILE));
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(saved);
  const lines = new Set(saved.split("\n").flatMap((line) => [line, line.trimEnd()]));
  const filter: Rules["filter"] = (path) => {
    const name = basename(path);
    if (ALWAYS_EXCLUDED.has(name) || path === IGNORE_FILE) return { included: false };
    const { ignored, unignored } = rules.test(path);
    if (ignored || !DOTENV.test(name)) return { included: !ignored };
    if (!unignored) {
      const remedy = `In ${IGNORE_FILE}, add the line "${name}" to confirm that, or "!${name}" to upload it.`;
      return { included: false, warning: `leaves out ${path}, which may hold secrets. ${remedy}` };
    }
    if (DOTENV_TEMPLATE.test(name)) return { included: true };
    const risk = "Any secret in it stays in the skill's versions. Keep secrets in a Credential.";
    return { included: true, warning: `uploads ${path}, because ${IGNORE_FILE} brings it back. ${risk}` };
  };
  const withFolders = (path: string): string[] => [
    path,
    ...[...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1)),
  ];
  return {
    filter,
    bringsBack: (path) => withFolders(path).some((each) => rules.test(each).unignored),
    vouchesFor: (path) => lines.has(`!${lineFor(path)}`) || lines.has(`!${path}`),
  };
}

async function readIgnoreFile(file: string): Promise<string> {
  const refusal = (reason: string): UserError => new UserError(`holds a ${IGNORE_FILE} that ${reason}.`);
  try {
    const stats = await stat(file);
    if (!stats.isFile()) throw refusal("is not a file. Remove it");
    if (stats.size > MAX_IGNORE_KB * 1024) throw refusal(`is over the limit of ${MAX_IGNORE_KB} KB. Shorten it`);
    return (await text(readPlainText(await openAsBlob(file)))).normalize();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") {
      if (lstatSync(file, { throwIfNoEntry: false })) throw refusal("is a link to nothing. Put a copy in its place");
      return "";
    }
    throw error instanceof NotTextError ? refusal("is not UTF-8. Save it in that encoding") : error;
  }
}
