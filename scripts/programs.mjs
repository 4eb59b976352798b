// Finds or installs the programs that tests and CI need. Run it with a program's name to print the folder that holds it.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheFolder, run, searchPath, whenRun } from "./system.mjs";

// Debian keeps PostgreSQL's server programs off PATH.
const debianPostgres = "/usr/lib/postgresql";

const node = (major) => ({
  check: ["node", "-e", `process.exit(process.version.startsWith("v${major}.") ? 0 : 1)`],
  conda: `nodejs=${major}`,
  source: "https://nodejs.org/",
});

/** `check` is a command that succeeds with a copy that will do. */
const programs = {
  actionlint: { check: ["actionlint", "-version"], conda: "actionlint", source: "https://github.com/rhysd/actionlint" },
  gh: { check: ["gh", "--version"], conda: "gh", source: "https://cli.github.com/" },
  node20: node(20),
  node24: node(24),
  postgres: {
    check: ["postgres", "--version"],
    conda: "postgresql",
    source: "`apt-get install postgresql` or `brew install postgresql`",
    alsoIn: () =>
      existsSync(debianPostgres) ? readdirSync(debianPostgres).map((v) => join(debianPostgres, v, "bin")) : [],
  },
  python3: { check: ["python3", "-c", "import ensurepip"], conda: "python", source: "`apt-get install python3-venv`" },
};

const succeeds = (command, args) => spawnSync(command, args, { stdio: "ignore" }).status === 0;

/** The folder that holds a program and its siblings: the machine's own copy, or else one from conda-forge. */
export function ensureProgram(name) {
  if (!Object.hasOwn(programs, name)) throw new Error(`Name one of: ${Object.keys(programs).join(", ")}.`);
  const { check, conda, source, alsoIn = () => [] } = programs[name];
  const [command, ...args] = check;
  const found = [...searchPath(), ...alsoIn()].find((folder) => succeeds(join(folder, command), args));
  if (found) return dirname(realpathSync(join(found, command)));

  // A conda prefix cannot be moved into place, so a mark tells a whole one from a broken one.
  const prefix = join(cacheFolder, name);
  const mark = join(prefix, "installed");
  if (!existsSync(mark)) {
    if (!succeeds("micromamba", ["--version"])) {
      throw new Error(`${name} is missing. Install it (${source}), or install micromamba to have it fetched.`);
    }
    rmSync(prefix, { recursive: true, force: true });
    run("micromamba", [
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      prefix,
      "--override-channels",
      "-c",
      "conda-forge",
      conda,
    ]);
    writeFileSync(mark, "");
  }
  return join(prefix, "bin");
}

await whenRun(import.meta.url, (name) => console.log(ensureProgram(name)));
