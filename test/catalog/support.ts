import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { startCloud } from "../api/support";
import { folderOf } from "../kinds/support";
import { type Env, start } from "../support/process";

export const agentFile = (url: string, rest = "", name = "github") =>
  `model: auto\nmcp_servers: [{ name: ${name}, url: "${url}" }]\n${rest}\n`;

/** A project with these agent files and no stack, in which the built command runs. */
export async function projectOf(agents: Record<string, string>, env: Env = {}) {
  const cloud = await startCloud();
  const files = Object.entries(agents).map(([stem, text]) => [`qoder/agents/${stem}.yaml`, text]);
  const cwd = folderOf({ "Pulumi.yaml": "name: shop\nruntime: nodejs\n", ...Object.fromEntries(files) });
  return {
    cloud,
    cwd,
    run: (line: string, more: Env = {}) =>
      start(process.execPath, [resolve("dist/cli/main.js"), ...line.split(" ")], {
        cwd,
        env: { ...cloud.env, PATH: cwd, ...env, ...more },
      }).done,
    write: (path: string, text: string, mode?: number) => writeFileSync(join(cwd, path), text, { mode }),
    lockText: () => readFileSync(join(cwd, "qoder.lock.json"), "utf8"),
  };
}
