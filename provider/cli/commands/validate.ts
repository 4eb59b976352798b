import type { Command } from "commander";
import { defaultFolder } from "../context";
import { print, printWarning } from "../output";

export function register(program: Command): void {
  program
    .command("validate")
    .summary("check the files that declare agents and other objects")
    .description(
      "Checks files of every kind, with no stack and no request. The values of variables are checked by a preview.",
    )
    .argument("[path...]", "files, a folder of agents, or a folder with a subfolder for each kind (default: qoder)")
    .action(async (paths: string[]) => {
      const { validatePaths } = await import("../../files/validate/index.js");
      const files = await validatePaths(paths.length > 0 ? paths : [defaultFolder({})], printWarning);
      const noun = files.every(({ kind }) => kind.type === "Agent") ? "agent file" : "declaration";
      print(files.length === 1 ? `1 ${noun} is valid.` : `${files.length} ${noun}s are valid.`);
    });
}
