import type { Command } from "commander";
import { count } from "../../core/render";
import { printable } from "../../core/text";
import { findProject } from "../../files/project";
import { defaultFolder, rulesOption } from "../context";
import { EXIT, print, printWarning } from "../output";

export function register(program: Command): void {
  program
    .command("validate")
    .summary("check the files that declare agents and other objects")
    .description(
      "Checks files of every kind, and test files, with no stack and no request. The values of variables are checked by a preview. " +
        "It judges each stack's files by the rules, and exits 3 for a violation. What only a preview knows counts as one.",
    )
    .argument("[path...]", "files, a folder of agents, or a folder with a subfolder for each kind (default: qoder)")
    .addOption(rulesOption())
    .addHelpText("after", "\nExample:\n  pulumi-qoder validate qoder/agents/reviewer.md")
    .action(run);
}

async function run(given: string[], options: { rules?: string }): Promise<void> {
  const [{ validatePaths }, { validateTests }, { isRulesFile, loadRules }] = await Promise.all([
    import("../../files/validate/index.js"),
    import("../../files/test-files.js"),
    import("../../files/rules/index.js"),
  ]);
  const named = given.filter((path) => !isRulesFile(path));
  const paths = named.length > 0 ? named : [defaultFolder({})];
  const tests = validateTests(paths);
  const files = await validatePaths(tests.others, printWarning);
  const ruleSet = await loadRules(options.rules ?? given.find(isRulesFile), findProject(paths[0]!) ?? "");
  const noun = files.every(({ kind }) => kind.type === "Agent") ? "agent file" : "declaration";
  if (tests.others.length > 0) print(`${count(files.length, `${noun} is`, `${noun}s are`)} valid.`);
  if (tests.count > 0 || tests.others.length === 0)
    print(`${count(tests.count, "test file is", "test files are")} valid.`);
  if (!ruleSet || files.length === 0) return;

  const { describeJudgement, judgeFiles } = await import("../../files/rules/validate.js");
  const judgement = judgeFiles(ruleSet, files);
  const { lines, warnings, verdict } = describeJudgement(judgement);
  warnings.forEach(printWarning);
  print([...lines, verdict].map(printable).join("\n"));
  if (judgement.violations.some(({ excepted }) => !excepted)) process.exitCode = EXIT.stopped;
}
