import { join } from "node:path";
import { auditAccounts } from "../../provider/commands/audit";
import { readRules } from "../../provider/files/rules/read";
import { judgeFiles } from "../../provider/files/rules/validate";
import { validatePaths } from "../../provider/files/validate";
import { withTarget } from "../../provider/pipeline/engine/target";
import { folderWith } from "../files/support";
import type { Lifecycle } from "../support/lifecycle";

const FILE = "qoder.rules.yaml";

/** Reads rules that are given as YAML or as an object. */
export function rulesFrom(content: string | object) {
  const folder = folderWith({ [FILE]: typeof content === "string" ? content : JSON.stringify(content) });
  return readRules(join(folder, FILE), FILE);
}

export const auditOf = (stack: Lifecycle, settings = {}) =>
  withTarget(stack.engine, undefined, (target) =>
    auditAccounts(target, { skipForward: true, ...settings }, stack.rules),
  );

/** Judges the folder `qoder` of a project with these files, as `validate` does. */
export async function validated(files: Record<string, string>, path = "qoder") {
  const folder = folderWith({ "Pulumi.yaml": "name: test\nruntime: nodejs\n", ...files });
  const declared = await validatePaths([join(folder, path)], () => {});
  return judgeFiles(readRules(join(folder, FILE), FILE, folder), declared);
}
