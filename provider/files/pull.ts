import { agent } from "../kinds/agent";
import { type Change, declaredIn, diff, EVERYTHING, overlay, pathOf, type Scope } from "../model/changes";
import type { Spec } from "../model/fields";
import { asText, hasUnknown, isEmpty, isObject, type JsonObject, omit, pick, same, UNKNOWN } from "../model/json";
import { formatPath, snakeCase } from "../model/text";
import { serverNames } from "../model/tools";
import { ignoredPaths } from "../resources/ignore";
import type { AgentFile } from "./agent-file";
import type { Edit } from "./edit";
import { entryKey } from "./entries";
import { caveatsOf, formOf, type StemOf, type Surroundings } from "./form";
import { holdsVar, reconcileFile } from "./reconcile";
import type { Path, Source } from "./source";
import { fill, promptIn } from "./template";

const { fields } = agent;

/** What a stack's state records of one of its agents. */
export interface Deployed {
  /** The resource's name. */
  name: string;
  id: string;
  /** The declaration that was last applied. */
  spec: Spec;
  /** The fields that hold a secret, and the paths that are left to others. */
  secret: readonly string[];
  ignored: readonly string[];
}

export interface PullRequest extends Surroundings {
  file: AgentFile;
  /** What to pull. */
  theirs: Spec;
  /** What the agent is now, if `theirs` is an older version. */
  latest?: Spec;
  deployed?: Deployed;
  idOf(stem: string): string | undefined;
}

export interface Pulled {
  edit: Edit;
  /** The file's keys that change. */
  changed: string[];
  warnings: string[];
  /** The agent is as the stack last recorded it, so where the file differs, that may be a change not yet applied. */
  isAsRecorded: boolean;
}

/**
 * Works out the file that has the service's change. Where the state shows what that change is, only it is pulled:
 * the file keeps what it has not applied yet, and gains nothing that a `transform` added.
 */
export function pull(request: PullRequest): Pulled {
  const { file, theirs, latest, deployed } = request;
  // A member that is not deployed yet has no id.
  const idOf = (stem: string): string => request.idOf(stem) ?? `$agent:${stem}`;
  const declared = specOf(file, idOf);
  const scope = scopeOf(request, declared);
  const drift = deployed && !latest ? changesTo(theirs, deployed.spec, scope) : [];
  const changes = drift.length > 0 ? drift : changesTo(theirs, declared, scope);

  const mine = withOnePrompt(file.source);
  const differing = Object.keys(fields).filter((name) => changes.some(({ field }) => field === name));
  const secret = differing.filter((field) => deployed && hidesSecret(field, mine, declared, deployed));
  const pulled = differing.filter((field) => !secret.includes(field));
  // A field that variables blur has no leaves to lay a change over.
  const blurred = pulled.filter((it) => (it === "multiagent" ? hasUnknown(declared[it]) : declared[it] === UNKNOWN));
  const leaves = changes.filter(({ field }) => pulled.includes(field) && !blurred.includes(field));
  const laidOver = (spec: Spec): Spec => ({
    ...omit(overlay(fields, spec, leaves, [deployed?.spec ?? {}, theirs]), blurred),
    ...pick(theirs, blurred),
  });

  const stemOf = stemsIn(file, mine, request, idOf);
  const keys = pulled.map(snakeCase);
  const blocked: Path[] = [];
  const form = formOf(pick(laidOver(declared), pulled), stemOf);
  const wanted = reconcileFile(mine, { form, keys, servers: serverNames(theirs.mcpServers) }, blocked);
  const unmanaged = diff(fields, theirs, deployed?.spec ?? declared, { ...scope, declared: "all" })
    .filter(({ field, to }) => fields[field]?.optional && to === undefined)
    .map(pathOf)
    .filter((path) => ![...changes.map(pathOf), ...scope.declared].includes(path));
  return {
    edit: editFor(file.source, mine, wanted),
    changed: keys.filter((key) => !same(mine[key], wanted[key])),
    warnings: [
      ...secret.map((field) => `${snakeCase(field)} was not pulled: it is secret in the stack. Change it by hand.`),
      ...blocked.map((path) => `${formatPath(path)} was not pulled: it has a variable. Check its value by hand.`),
      ...unmanaged.map((path) => `${path.replace(/^model.*/, snakeCase)} was not pulled: the file does not manage it.`),
      // Only of what the pull brings.
      ...caveatsOf(laidOver({}), { ...request, stemOf }),
    ],
    isAsRecorded: deployed !== undefined && !latest && drift.length === 0,
  };
}

/** A rollback also restores the optional leaves that were added or removed since. */
function scopeOf({ file, theirs, latest, deployed }: PullRequest, declared: Spec): Scope {
  return {
    ignored: [...(ignoredPaths(file.options.ignoreChanges, Object.keys(fields)) ?? []), ...(deployed?.ignored ?? [])],
    declared: [
      ...[declared, deployed?.spec ?? {}].flatMap((spec) => declaredIn(fields, spec)),
      ...(latest ? diff(fields, latest, theirs, EVERYTHING).map(pathOf) : []),
    ],
  };
}

/** Whether a field may hold a secret that no variable stands for, because a `transform` put it there. */
function hidesSecret(field: string, data: JsonObject, declared: Spec, deployed: Deployed): boolean {
  const key = snakeCase(field);
  if (!deployed.secret.includes(field)) return false;
  const isAdded = (change: Change): boolean =>
    change.field === field && change.from !== undefined && !hasUnknown(change.to);
  return !holdsVar(data[key], [key]) || diff(fields, deployed.spec, declared, EVERYTHING).some(isAdded);
}

/** The changes that take a declaration to what the service holds. What it leaves open is no change. */
function changesTo(theirs: Spec, declared: Spec, scope: Scope): Change[] {
  return diff(fields, theirs, declared, scope).map((change) => ({ ...change, from: change.to, to: change.from }));
}

function specOf({ stem, args }: AgentFile, idOf: (stem: string) => string): Spec {
  const known = fill(args, ({ to, name, latest }) =>
    to === "var" ? UNKNOWN : { type: "agent", id: idOf(name), ...(latest && { version: "latest" }) },
  );
  return agent.canonical({ ...known, name: known.name ?? stem });
}

/** A member keeps the form in which the file names it. */
function stemsIn(file: AgentFile, data: JsonObject, { stemOf }: PullRequest, idOf: (stem: string) => string): StemOf {
  const referred = new Map(file.references.filter(({ to }) => to === "agent").map(({ name }) => [idOf(name), name]));
  const { agents } = isObject(data.multiagent) ? data.multiagent : { agents: [] };
  const listed = (Array.isArray(agents) ? agents : []).map(entryKey);
  return (id) => referred.get(id) ?? (listed.includes(entryKey(id)) ? undefined : stemOf(id));
}

/** The file's data with the prompt under `system`, wherever the file has it. */
function withOnePrompt({ data, parts }: Source): JsonObject {
  const system = [promptIn(parts.body), data.system, data.instructions].find((prompt) => !isEmpty(prompt));
  return system === undefined ? data : { ...data, system };
}

/** Puts the prompt back where the file had it. */
function editFor({ format, data, parts }: Source, mine: JsonObject, wanted: JsonObject): Edit {
  const keys = ["system", "instructions"];
  const rest = (prompts: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.entries({ ...data, ...wanted, ...prompts }).filter(([key]) =>
        Object.hasOwn(keys.includes(key) ? prompts : wanted, key),
      ),
    );
  if (same(mine.system, wanted.system)) return { data: rest(pick(data, keys)) };

  const prompt = asText(wanted.system);
  const holders = keys.filter((key) => !isEmpty(data[key]));
  // A body cannot hold a carriage return or white space at its edges, and front matter can.
  const fitsBody = promptIn(prompt) === prompt && !/(?![\n\t])[\p{Cc}\p{Cs}]/u.test(prompt);
  if (format === "markdown" && holders.length === 0 && fitsBody) {
    return { data: rest({}), body: prompt && `${/^\s*\n/.exec(parts.body)?.[0] ?? ""}${prompt}\n` };
  }
  const prompts = prompt ? (holders.length > 0 ? holders : ["system"]).map((key) => [key, prompt] as const) : [];
  return { data: rest(Object.fromEntries(prompts)), ...(format === "markdown" && { body: "" }) };
}
