import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { checkout } from "../../scripts/system.mjs";
import { startStack } from "./stack";
import type { Stack, StackOptions } from "./stack";

export const exampleFolder = (name: string) => join(checkout, "examples", name);

/** A stack whose project is a copy of `examples/<name>`. */
export async function startExample(name: string, options: StackOptions = {}): Promise<Stack> {
  const project = parse(readFileSync(join(exampleFolder(name), "Pulumi.yaml"), "utf8")).name;
  const stack = await startStack({ project, ...options });
  rmSync(join(stack.dir, "index.js"));
  cpSync(exampleFolder(name), stack.dir, { recursive: true });
  return stack;
}
