import { readdirSync } from "node:fs";
import { join } from "node:path";
import { asObject, textsIn } from "../../model/json";
import { collectFaults } from "../yaml/faults";
import { parseSource, readText } from "../yaml/source";
import { findProject } from "../project";

/** The value of `qoder:extraBuiltInTools` across the stack files of a Pulumi project. */
export interface ExtraTools {
  /** The names that any stack lists. */
  names: string[];
  /** False if a preview may know more: there is no stack file, or one cannot be read or imports an environment. */
  isComplete: boolean;
}

const PROJECT_FILE = /^Pulumi\.ya?ml$/;
const CONFIG_FILE = /^Pulumi\.(.+\.)?ya?ml$/;

/** Reads the project that holds `folder`. */
export function readExtraTools(folder: string): ExtraTools {
  const project = findProject(folder);
  if (!project) return { names: [], isComplete: false };
  const fileNames = readdirSync(project).filter((name) => CONFIG_FILE.test(name));
  const contents = fileNames.map((name) =>
    collectFaults([], () => parseSource(name, readText(join(project, name))).data),
  );
  const values = contents.map((data) => asObject(data?.config)["qoder:extraBuiltInTools"]);
  return {
    // The value is a list, or a list as JSON text.
    names: textsIn(values).flatMap((text) => text.match(/[\w.-]+/g) ?? []),
    isComplete:
      fileNames.some((name) => !PROJECT_FILE.test(name)) && contents.every((data) => data && !data.environment),
  };
}
