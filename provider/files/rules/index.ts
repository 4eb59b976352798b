// Finds the rules file. The parser is loaded only if there is one, so a project without rules pays nothing.
import { basename } from "node:path";
import type { RuleSet } from "../../access/rules/types";
import { RULES_FILE } from "../../access/rules/wording";
import { UserError } from "../../core/errors";
import { findBesideProject, findProject } from "../project";

const NAMES = [RULES_FILE, "qoder.rules.yml"];

export const isRulesFile = (path: string): boolean => NAMES.includes(basename(path));

/** Reads the file `given`, or else the rules of the project that `folder` is in. Outside a project they are in `folder`. */
export async function loadRules(given: string | undefined, folder: string | undefined): Promise<RuleSet | undefined> {
  // An unset variable in a pipeline must not fall back to other rules.
  if (given === "") throw new UserError("The path of the rules file is empty. Name a file, or leave the option out.");
  const project = folder === undefined ? undefined : findProject(folder);
  const path = given ?? (folder === undefined ? undefined : findRules(folder));
  if (path === undefined) return undefined;
  return (await import("./read.js")).readRules(path, given ?? basename(path), project);
}

function findRules(folder: string): string | undefined {
  const found = NAMES.flatMap((name) => findBesideProject(folder, name) ?? []);
  if (found.length > 1) throw new UserError(`There is both ${NAMES.join(" and ")}. Move all the rules into the first.`);
  return found[0];
}
