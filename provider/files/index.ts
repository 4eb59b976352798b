import { asObject, type JsonObject } from "../core/json";
import { camelCase, snakeCase } from "../core/text";
import { unsupplied } from "../core/unsupplied";
import { agent } from "../kinds/agent";
import { type Adoption, readStackAdoptions } from "./load/adoptions";
import { toolWarnings } from "./load/agent-forms";
import { addressesOf, type DeclaredFile, readDeclaration } from "./load/declaration";
import { entryAt } from "./load/entries";
import { type LoadedFiles, readFolder } from "./load/folder";
import { subfolderOf } from "./load/layout";
import { locate } from "./load/locate";
import { patchWarnings } from "./load/patch-warnings";
import type { Reference } from "./load/reference";
import { OPTION_KEYS } from "./load/schema";
import { readPlainConfig, readProject, unknownStack } from "./load/stack-files";
import { resolveReferences } from "./load/template";
import type { JoinLater } from "./load/text-parts";
import { catalogFaults } from "./load/tool-catalog";
import { isToolMap, type ListName, othersOf } from "./load/tool-map";
import { shortFormNames } from "./load/tool-names";
import { ConfigVars, missingVariable, variableValue, type Vars } from "./load/variables";
import { collectFaults, fail, throwIfAny } from "./yaml/faults";

export { ConfigVars, variableValue, type Vars };

/** One resource, as one stack declares it. */
export interface Declaration extends Pick<DeclaredFile, "kind" | "stem" | "address" | "options"> {
  /** The path of its file. */
  file: string;
  /** The key under which `fromDirectory` returns the resources of this kind. */
  group: string;
  /** These apply only if a `transform` leaves the file's tools unchanged. */
  toolWarnings: string[];
  patchWarnings: string[];
  /** What `import` saw of the object that is adopted. */
  seen?: string;
  /** `resourceAt` gives the resource that a `$ref` names, which is always declared earlier. */
  argsWith(
    resourceAt: (reference: Reference) => unknown,
    closeServers?: CloseServers,
    joinLater?: JoinLater,
  ): JsonObject;
  /** Gives the version at which a `$ref` stays: `latest`, or the one in the adopt file. */
  pinOf(reference: Reference): unknown;
  /** Gives the arguments with no resource and no adoption. `resolve` gives the value of each `$ref` and `$var`. */
  argsBy(resolve: (reference: Reference) => unknown, closeServers?: CloseServers, joinLater?: JoinLater): JsonObject;
}

/** Gives each MCP server that has no toolset one at this level. Only a program can, where a variable names the servers. */
type CloseServers = (args: JsonObject, others: ListName) => JsonObject;

function resolveFile(
  { source, references, args: written }: DeclaredFile,
  resolve: (reference: Reference) => unknown,
  close?: CloseServers,
  joinLater?: JoinLater,
): JsonObject {
  const args = resolveReferences(written, resolve, { joinLater });
  const namesServer = ({ path: [field, , key = "name"] }: Reference): boolean =>
    field === "mcp_servers" && key === "name";
  const { tools } = source.data;
  const others = isToolMap(tools) ? othersOf(tools) : shortFormNames(tools) && "deny";
  return close && others && references.some(namesServer) ? close(args, others) : args;
}

/** Reads a folder that has a subfolder for each kind. */
export function loadTree(directory: string, stack: string, vars: Vars): Declaration[] {
  const adoptions = readStackAdoptions({ directory }, stack);
  const external = [...adoptions.keys()].filter((address) => adoptions.get(address)?.external);
  return declareAll(readFolder({ directory }, { vars, stacks: [stack], outside: external }), vars, adoptions);
}

/** Gives the plain config of a stack from its file, for a caller that has no engine. */
export function plainConfigVars(directory: string, stack: string): ConfigVars {
  const project = readProject(directory);
  return new ConfigVars(String(project?.settings.name), project ? readPlainConfig(project, stack) : {});
}

/** Refuses a stack that the project does not have, since a misspelt one would silently get no patch. */
export function checkStack(directory: string, stack: string): void {
  const fault = unknownStack(readProject(directory), stack);
  if (fault) fail(directory, `The option stack ${fault}`);
}

/** Reads a folder of agent files. */
export function loadDeclarations(directory: string, stack: string, vars: Vars): Declaration[] {
  const reading = readFolder({ directory, kind: agent }, { vars, stacks: [stack] });
  const adoptions = collectFaults(reading.faults, () => readStackAdoptions({ directory, kind: agent }, stack));
  return declareAll(reading, vars, adoptions);
}

/** Completes the files with what is true of one stack only. */
export function declareAll(
  { files, faults }: LoadedFiles,
  vars: Vars,
  adoptions = new Map<string, Adoption>(),
): Declaration[] {
  throwIfAny(faults);
  // A renamed file keeps the id of its former address, and the pins on it.
  const names = new Map(files.map((file) => [file.address, addressesOf(file)]));
  const find = <T>(address: string, get: (address: string) => T | undefined): T | undefined =>
    (names.get(address) ?? [address]).map(get).find((found) => found !== undefined);
  const externalId = ({ address }: Reference): string | undefined =>
    names.has(address) ? undefined : adoptions.get(address)?.id;

  const declarations = files.map((file): Declaration => {
    const { kind, stem, address, options, source } = file;
    const adoption = find(address, (each) => adoptions.get(each));
    const pinOf = (reference: Reference): unknown =>
      reference.latest ? "latest" : find(reference.address, (each) => adoption?.pins[each]);

    for (const reference of file.references) {
      if (reference.to === "var" && vars !== "unknown" && !adoption && variableValue(vars, reference) === undefined) {
        faults.push(locate(source, missingVariable(vars, reference)));
      } else if (reference.pin && externalId(reference) && !pinOf(reference)) {
        const message = `names ${reference.address}, which is external, so its version is not known. Add a file for it, or give ${address} a pin on it in the adopt file.`;
        faults.push(locate(source, { path: reference.path, message }));
      }
    }
    const resolveWith = (resourceAt: (reference: Reference) => unknown) => (reference: Reference) => {
      if (reference.to === "var") return variableValue(vars, reference) ?? unsupplied(reference.name);
      const version = pinOf(reference);
      // A resource that is passed as an argument gives its id and its current version.
      if (reference.pin && !version) return resourceAt(reference);
      const id = externalId(reference) ?? asObject(resourceAt(reference)).id;
      return reference.pin ? reference.pin(id, version) : id;
    };
    return {
      kind,
      stem,
      address,
      seen: adoption?.seen,
      options,
      file: source.file,
      pinOf,
      group: camelCase(subfolderOf(kind)),
      toolWarnings: toolWarnings(file),
      patchWarnings: patchWarnings(file),
      argsWith: (resourceAt, ...hooks) =>
        resolveFile({ ...file, args: { ...file.args, adoptId: adoption?.id } }, resolveWith(resourceAt), ...hooks),
      argsBy: (...given) => resolveFile(file, ...given),
    };
  });
  throwIfAny(faults);
  return declarations;
}

/** Resource options are refused, since silently dropping `protect` would leave the agent unprotected. */
export function loadArguments(
  path: string,
  vars: Vars,
  warn: (line: string) => void = () => {},
  { stack, closeServers, joinLater }: { stack?: string; closeServers?: CloseServers; joinLater?: JoinLater } = {},
): JsonObject {
  const file = readDeclaration(entryAt(agent, path), vars, undefined, stack);
  const { source, saved, references } = file;
  const isOption =
    "is a resource option, and loadAgent gives only arguments. Set it in the program, or use agentsFromDirectory.";
  const options = OPTION_KEYS.map(snakeCase).filter((key) => source.data[key] != null);
  const faults = options.map((key) => locate(source, { path: [key], message: isOption }));
  if ("only_in" in saved.data) {
    const message = "decides whether the agent exists, and loadAgent gives only arguments. Use agentsFromDirectory.";
    faults.push(locate(saved, { path: ["only_in"], message }));
  }
  for (const { kind, path: place } of references) {
    if (!kind) continue;
    const loader = kind === agent ? "agentsFromDirectory" : "fromDirectory";
    const message = `names another file, and loadAgent reads only one. Pass the ${kind.type} as a $var, or use ${loader}.`;
    faults.push(locate(source, { path: place, message }));
  }
  throwIfAny([...faults, ...catalogFaults(source)]);
  for (const warning of [...toolWarnings(file), ...patchWarnings(file)]) warn(warning);
  return resolveFile(file, (reference) => variableValue(vars, reference), closeServers, joinLater);
}
