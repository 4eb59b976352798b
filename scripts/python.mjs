// Installs Qoder's own Python client, which tests run against the emulator. Run it to print the interpreter's path.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ensureProgram } from "./programs.mjs";
import { cacheFolder, fillAtomically, run, whenRun } from "./system.mjs";

const version = "0.11.0";

/** The path of a Python that can `import qca`. The first call makes its virtual environment in the user's cache. */
export async function ensureVendorPython() {
  const venv = join(cacheFolder, `qca-sdk-${version}`);
  const pythonIn = (folder) => join(folder, "bin", "python");
  if (!existsSync(venv)) {
    const python3 = join(ensureProgram("python3"), "python3");
    // Moving a virtual environment breaks its scripts, such as `pip`, but not its interpreter.
    await fillAtomically(venv, (draft) => {
      run(python3, ["-m", "venv", draft]);
      run(pythonIn(draft), ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", `qca-sdk==${version}`]);
    });
  }
  return pythonIn(venv);
}

await whenRun(import.meta.url, async () => console.log(await ensureVendorPython()));
