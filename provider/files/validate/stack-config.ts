import { asObject, textsIn } from "../../core/json";
import { readProject, readSettings } from "../load/stack-files";

/** The value of `qoder:extraBuiltInTools` across the stack files of a Pulumi project. */
export interface ExtraTools {
  /** The names that any stack lists. */
  names: string[];
  /** False if a preview may know more: there is no stack file, or one cannot be read or imports an environment. */
  isComplete: boolean;
}

/** Reads the project that contains `folder`. */
export function readExtraTools(folder: string): ExtraTools {
  const project = readProject(folder);
  if (!project) return { names: [], isComplete: false };
  const contents = [project.settings, ...[...project.stacks.values()].map(readSettings)];
  const values = contents.map((data) => asObject(data?.config)["qoder:extraBuiltInTools"]);
  return {
    // The value is a list, or a list as JSON text.
    names: textsIn(values).flatMap((text) => text.match(/[\w.-]+/g) ?? []),
    isComplete: project.stacks.size > 0 && contents.every((data) => data && !data.environment),
  };
}
