// What every set-up script needs. Node's own modules only: some of this runs before `npm ci`.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const checkout = dirname(dirname(fileURLToPath(import.meta.url)));

export const cacheFolder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pulumi-qoder");

export const searchPath = () => (process.env.PATH ?? "").split(delimiter);

/** The first of `folders` that holds the program `name`. */
export function folderOf(name, folders = searchPath()) {
  return folders.find((folder) => existsSync(join(folder, name)));
}

export const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

/** Runs a set-up step. Its output goes to stderr, so that stdout holds only a script's answer. */
export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: checkout, stdio: ["ignore", 2, 2], ...options });
  if (status !== 0) throw new Error(`\`${command} ${args.join(" ")}\` failed${error ? `: ${error.message}` : "."}`);
}

/** Lets `fill` work beside `folder` and then renames the result, so that a folder that exists is always whole. */
export async function fillAtomically(folder, fill) {
  mkdirSync(dirname(folder), { recursive: true });
  const draft = mkdtempSync(`${folder}.draft-`);
  try {
    await fill(draft);
    renameSync(draft, folder);
  } catch (error) {
    // Another process may have finished the same work first.
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** Runs `main` if the module at `url` is the script that Node was started with, and reports a failure in one line. */
export async function whenRun(url, main) {
  if (process.argv[1] !== fileURLToPath(url)) return;
  try {
    await main(...process.argv.slice(2));
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
