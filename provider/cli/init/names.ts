// These names go into YAML, Markdown and shell commands, so they have only characters that mean nothing there.
import { UserError } from "../../core/errors";

const MAX_LENGTH = 100;
/** A project's config keys start with its name, and these prefixes belong to others. */
const RESERVED_PROJECTS = ["pulumi", "qoder"];

export interface StackName {
  /** What `pulumi --stack` takes, as in `acme/production`. */
  stack: string;
  /** The name without the organization. */
  name: string;
  /** The GitHub secret that has the stack's Qoder token. */
  token: string;
}

export function parseStacks(given: readonly string[]): StackName[] {
  const stacks = given.map(parseStack);
  for (const each of stacks) {
    const first = stacks.find(({ token }) => token === each.token)!;
    if (first === each) continue;
    throw new UserError(
      `--stack ${first.stack} and --stack ${each.stack} would share the secret ${each.token}. ` +
        "Give each stack once, with names that differ in a letter or a digit.",
    );
  }
  return stacks;
}

function parseStack(stack: string): StackName {
  const parts = stack.split("/");
  if (parts.length > 2 || !parts.every((part) => /^\w[\w.-]*$/.test(part) && part.length <= MAX_LENGTH)) {
    throw new UserError(
      `--stack takes a name or organization/name. Each has up to ${MAX_LENGTH} letters, digits, "_", "." and "-", ` +
        'and does not start with "." or "-". For several stacks, repeat --stack.',
    );
  }
  const name = parts.at(-1)!;
  return { stack, name, token: `QODER_TOKEN_${name.toUpperCase().replace(/\W/g, "_")}` };
}

/** Turns a folder's name into one that Pulumi accepts for a project. */
export function projectNameFor(folderName: string): string {
  const name = (folderName.match(/\w[\w.-]*/g) ?? ["agents"]).join("-").slice(0, MAX_LENGTH);
  return RESERVED_PROJECTS.includes(name) ? `${name}-agents` : name;
}
