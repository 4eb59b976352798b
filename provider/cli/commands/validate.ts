import type { Command } from "commander";
import { count } from "../../model/render";
import { defaultFolder } from "../context";
import { print, printWarning } from "../output";

export function register(program: Command): void {
  program
    .command("validate")
    .summary("check the files that declare agents and other objects")
    .description(
      "Checks files of every kind, and test files, with no stack and no request. The values of variables are checked by a preview.",
    )
    .argument("[path...]", "files, a folder of agents, or a folder with a subfolder for each kind (default: qoder)")
    .action(async (paths: string[]) => {
      const { validatePaths } = await import("../../files/validate/index.js");
      const { validateTests } = await import("../../files/test-files.js");
      const tests = validateTests(paths.length > 0 ? paths : [defaultFolder({})]);
      const files = await validatePaths(tests.others, printWarning);
      const noun = files.every(({ kind }) => kind.type === "Agent") ? "agent file" : "declaration";
      if (tests.others.length > 0) print(`${count(files.length, `${noun} is`, `${noun}s are`)} valid.`);
      if (tests.count > 0 || tests.others.length === 0)
        print(`${count(tests.count, "test file is", "test files are")} valid.`);
    });
}
