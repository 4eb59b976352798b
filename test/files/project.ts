// A Pulumi project with several stacks, each deployed in process to an account of its own.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TYPE_PREFIX } from "../../provider/core/pulumi";
import { loadTree } from "../../provider/files";
import { importObjects, type ImportOptions } from "../../provider/files/import";
import { findKind } from "../../provider/kinds";
import { decodeInputs } from "../../provider/state/record";
import { idOf, Lifecycle, pinOn, type Program } from "../support/lifecycle";
import { folderWith, startCloud } from "./support";

/** Gives the folder `qoder` of a project that has the stacks staging and production. */
export function projectWith(files: Record<string, string | Uint8Array>): string {
  const inTree = Object.entries(files).map(([name, text]) => [`qoder/${name}`, text]);
  const stacks = { "Pulumi.staging.yaml": "", "Pulumi.production.yaml": "" };
  return join(folderWith({ "Pulumi.yaml": "name: test\n", ...stacks, ...Object.fromEntries(inTree) }), "qoder");
}

/** Each file's arguments in a stack, by address. A `$ref` reads as its address. */
export const argsIn = (tree: string, stack: string, vars = {}): Record<string, any> =>
  Object.fromEntries(
    loadTree(tree, stack, vars).map((it) => [it.address, it.argsBy(({ address, name }) => address || vars[name])]),
  );

export const programOf = (tree: string, stack: string): Program =>
  Object.fromEntries(
    loadTree(tree, stack, {}).map(({ kind, stem, argsBy }) => [
      stem,
      { type: kind.type, args: argsBy(({ name, pin }) => (pin ? pinOn(name) : idOf(name))) },
    ]),
  );

export async function deploy(tree: string, stack: string) {
  const { cloud, client } = await startCloud();
  const lifecycle = new Lifecycle(cloud);
  await lifecycle.up(programOf(tree, stack));
  const pull = async (options: Partial<ImportOptions> = {}) => {
    const { resources }: any = await lifecycle.engine.exportState();
    const deployed = resources.map(({ id, type, inputs }) => {
      const { spec, header } = decodeInputs(findKind(type.replace(TYPE_PREFIX, ""))!, inputs);
      return { name: header.name, id, spec, secret: [], ignored: [] };
    });
    return importObjects(client, { directory: tree, project: "test", stack, deployed, update: true, ...options });
  };
  return { cloud, client, lifecycle, pull, plan: () => lifecycle.plan(programOf(tree, stack)) };
}

export const read = (tree: string, name: string): string => readFileSync(join(tree, name), "utf8");

export const edit = (tree: string, name: string, from: string, to: string): void =>
  writeFileSync(join(tree, name), read(tree, name).replace(from, to));
