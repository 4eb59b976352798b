import { errorMessage, UserError } from "../../core/errors";
import { splitFrontMatter } from "../../core/front-matter";
import * as read from "../../core/readers";
import { parseYaml, YamlRefusal } from "../../core/yaml";
import { NotTextError, readPlainText } from "../content";
import { IGNORE_FILE } from "./exclusions";

export const MANIFEST = "SKILL.md";

/** The front matter must end within this many characters. The rest of the file is not held in memory. */
const MAX_HEAD = 2 ** 20;

const refusal = (reason: string): UserError => new UserError(`holds a ${MANIFEST} ${reason}.`);

/** Checks a skill's SKILL.md, and gives the name in its front matter. */
export async function readSkillName(manifest: Blob | undefined): Promise<string> {
  if (!manifest) {
    throw new UserError(
      `has no ${MANIFEST}. Give the folder that holds it, in that spelling, and do not list it in ${IGNORE_FILE}.`,
    );
  }
  const parts = splitFrontMatter(await readHead(manifest));
  // The service is not known to accept blank lines before the front matter.
  if (typeof parts === "string" || !parts.before.startsWith("---"))
    throw refusal("with no front matter. Start it with name and description between two --- lines");
  const { name = "", description = "" } =
    read.object({ name: read.text, description: read.text })(parse(parts.yaml)) ?? {};
  if (!/^[a-z\d_-]{1,64}$/.test(name)) throw refusal("with no valid name. Use 1 to 64 of a-z, 0-9, - and _");
  if (description.trim() === "") throw refusal("with no description. Say in it when to use the skill");
  return name;
}

async function readHead(manifest: Blob): Promise<string> {
  let head = "";
  try {
    for await (const chunk of readPlainText(manifest)) head += chunk.slice(0, MAX_HEAD - head.length);
  } catch (error) {
    throw error instanceof NotTextError ? refusal("that is not UTF-8. Save it in that encoding") : error;
  }
  return head;
}

function parse(yaml: string): unknown {
  try {
    const document = parseYaml(yaml, { prettyErrors: false, logLevel: "error" });
    if (document.errors[0]) throw document.errors[0];
    return document.toJS();
  } catch (error) {
    if (error instanceof YamlRefusal)
      throw new UserError(`holds a ${MANIFEST} whose front matter is refused. ${error.message}`);
    throw refusal(`whose front matter is not YAML (${errorMessage(error)}). Quote any value that holds a colon`);
  }
}
