// A place to run Pulumi that touches none of the user's stacks, settings or accounts.
import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { ensureEngine } from "./engine.mjs";
import { cacheFolder, checkout } from "./system.mjs";

/** Whether an environment variable could aim a run at one of the user's own accounts or backends. */
export const isUserSetting = (name) => /^(QODER_|SNORBE_|PULUMI_(?!QODER_))/.test(name);

/** The whole environment for an engine whose home and state lie in `folder`. */
export async function sandboxEnv(folder) {
  const state = join(folder, "state");
  mkdirSync(state, { recursive: true });
  const inherited = Object.entries(process.env).filter(([name]) => !isUserSetting(name));
  return {
    ...Object.fromEntries(inherited),
    // The program and the provider run on this process's Node.
    PATH: [await ensureEngine(), dirname(process.execPath), process.env.PATH].join(delimiter),
    PULUMI_HOME: join(folder, "home"),
    PULUMI_BACKEND_URL: pathToFileURL(state).href,
    PULUMI_CONFIG_PASSPHRASE: "sandbox",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
    NODE_COMPILE_CACHE: join(cacheFolder, "node-compile-cache"),
  };
}

/**
 * Lets every project below `folder` load this checkout as `pulumi-qoder`, and the checkout's one copy of Pulumi's SDK.
 * Keep projects in subfolders: the language host walks all that a project holds, links included, on every run.
 */
export function linkPackages(folder) {
  const modules = join(folder, "node_modules");
  mkdirSync(modules, { recursive: true });
  symlinkSync(checkout, join(modules, "pulumi-qoder"));
  for (const name of ["@pulumi", "@types", "typescript"]) {
    symlinkSync(join(checkout, "node_modules", name), join(modules, name));
  }
}
