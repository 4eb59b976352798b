import { serverNames } from "../../access/tools/toolbox";
import { applyChanges, type Change, diffSpecs, EVERYTHING } from "../../core/changes";
import type { Spec } from "../../core/fields";
import { asObject, asObjects, asText, isObject, jsonEqual, type JsonObject, omit } from "../../core/json";
import { formatPath, snakeCase } from "../../core/text";
import { LIVE_VALUE } from "../../core/unsupplied";
import { readAgent } from "../../kinds/agent/reply";
import { hasIneffectiveDefault } from "../../kinds/agent/unsupported";
import type { Kind } from "../../kinds/kind";
import { pinsIn } from "../../kinds/references";
import { toFileData } from "../from-live/file-data";
import { variablePrefix } from "../from-live/folder";
import { followedPins, type Links, type Version } from "../from-live/links";
import { type ContainsSecret, isVariableMap, namesSecret } from "../from-live/secrets";
import { specWarnings, unsupportedSettingWarnings } from "../from-live/warnings";
import type { Write } from "../from-live/writes";
import { Reference } from "../load/reference";
import { expandToolForms } from "../load/tool-names";
import { findChanges, type PullChanges, type PullSides } from "./changes";
import { renderFile } from "./render";
import { fieldsWithVariable, fileLinks, ignoredBy, type PullRequest, readSides } from "./sides";

export interface Pulled {
  /** The file's keys that change, or the paths that change in a skill. */
  changed: string[];
  warnings: string[];
  /** No drift explains the difference, so it may be an edit to the file that is not applied yet. */
  mayBeLocalEdit: boolean;
  /** The file then has every change to what it manages. */
  isComplete?: boolean;
  /** The places that a rollback could not restore. */
  unrestored?: string[];
  /** The pins that the adopt file should have for the object. */
  pins?: PullRequest["oldPins"];
  /** What the file declares after the pull, as import would write it. */
  data?: JsonObject;
  /** Gives the new texts, or throws a `FileError` if the file would not be valid. */
  render(): Write[];
}

/** Why a change is not pulled. */
type Reason = "variable" | "secretField" | "unenforced" | "localEdit" | "secretValue" | "toolset" | "unmanaged";

interface Selected {
  pulled: Change[];
  /** The places in the file that are not pulled. */
  skipped: Map<string, Reason>;
  /** The drift that the file already has. */
  agreed: Change[];
}

const reasons = ({ noun }: Kind): Record<Reason, string> => ({
  variable: `it has a variable. Compare it with the ${noun} by hand.`,
  secretField: "it is secret in the stack. Change it by hand.",
  unenforced:
    "the agent has a restriction only in default_config, which Qoder does not enforce. The file keeps its " +
    "restriction, and the next apply puts it into effect.",
  localEdit:
    `the file, or a transform, has a change to it that the ${noun} lacks. Merge the two by hand, or undo that change ` +
    "and pull again. To overwrite an edit made outside Pulumi, apply with --on-drift revert.",
  secretValue: "it contains a key, a token or a secret of the stack. Write it by hand, with a { $var: name }.",
  toolset: "its toolset could not be, and a server without one grants all its tools. Change both by hand.",
  unmanaged: "the file does not manage it.",
});

const alreadyInFile = ({ noun }: Kind): string =>
  `the file already agrees with the ${noun}. If a transform overrides the file there, the next apply still stops: ` +
  "change the transform, or apply with --on-drift revert.";
const overwritten = ({ noun }: Kind): string =>
  `the file now has the ${noun}'s values, in place of any edit that was not applied yet. Read the diff.`;
const NEW_VARIABLE = "its value may be a secret, so it is a $var. Add it to vars, unless the stack adopts this object.";

/** Works out which of an object's changes its file can take without losing a local edit, a variable or a secret. */
function selectChanges(request: PullRequest, found: PullChanges, sides: Spec[]): Selected {
  const { file, containsSecret } = request;
  const [ignored, withVariable] = [ignoredBy(request), fieldsWithVariable(file)];
  const frozen = frozenFields(request, withVariable);
  const place = (change: Change): string => formatPlace(change, sides, containsSecret);
  const group = (change: Change): string => JSON.stringify(changeGroup(change, sides));
  // If the servers cannot be pulled, a server's toolset must not come or go without it.
  const frozenField = (change: Change): string =>
    [changeGroup(change, sides)[0], change.field].find((field) => frozen.has(field)) ?? "";
  const edited = new Set(found.localEdits.map(group));
  const reason = (change: Change): Reason | undefined =>
    frozen.get(frozenField(change)) ??
    (edited.has(group(change)) ? "localEdit" : writesSecret(change, containsSecret) ? "secretValue" : undefined);
  const blocked = new Set(found.changes.filter(reason).map(group));
  const isPullable = (change: Change): boolean =>
    !blocked.has(group(change)) && !ignored.includes(changeGroup(change, sides)[0]);

  const skipped = new Map<string, Reason>();
  for (const field of found.overwrites || !request.deployed ? withVariable : []) {
    if (!ignored.includes(field)) skipped.set(snakeCase(field), "variable");
  }
  for (const change of found.changes.filter((each) => blocked.has(group(each)))) {
    const why = reason(change) ?? (change.field === "mcpServers" ? "toolset" : undefined);
    if (why) skipped.set(snakeCase(frozenField(change)) || place(change), why);
  }
  for (const change of found.unmanaged) skipped.set(place(change), "unmanaged");
  const hasHiddenDrift = ({ from, to }: Change): boolean => to === LIVE_VALUE && from !== undefined;
  for (const change of found.alreadyInFile.filter(hasHiddenDrift)) skipped.set(place(change), "variable");
  const agreed = found.alreadyInFile.filter(
    (it) => isPullable(it) && !reason(it) && !hasHiddenDrift(it) && !movesOnlyPin(it),
  );
  return { pulled: found.changes.filter(isPullable), skipped, agreed };
}

/** Works out the edit that brings a file up to date with its object. */
export function pull(request: PullRequest): Pulled {
  const { file, live, older, deployed, containsSecret } = request;
  const { kind } = file;
  const { fields } = kind;
  const specs = readSides(request);
  const { declared } = specs;
  const sides = [declared, specs.applied ?? declared, specs.older ?? specs.live];
  const found = findChanges(kind, specs, ignoredBy(request));
  const { pulled, skipped, agreed } = selectChanges(request, found, sides);
  const place = (change: Change): string => formatPlace(change, sides, containsSecret);
  for (const change of found.overwrites ? [] : (specs.contested ?? [])) skipped.set(place(change), "localEdit");

  const [links, prefix] = [fileLinks(request), variablePrefix(request.folder, file.address)];
  const spec = applyChanges(fields, declared, pulled, sides);
  const [before, after] = [toFileData(kind, declared, links, prefix), toFileData(kind, spec, links, prefix)];
  const changed = Object.keys(fields)
    .map(snakeCase)
    .filter((key) => !jsonEqual(before[key], after[key]));
  const newVariables = pulled.filter(({ to }) => to === LIVE_VALUE);
  const note = (names: string[], text: string): string[] =>
    names.length > 0 ? [`${[...new Set(names)].join(", ")}: ${text}`] : [];
  const warnings = [
    ...[...skipped].map(([name, why]) => `${name} was not pulled: ${reasons(kind)[why]}`),
    ...note(agreed.map(place), alreadyInFile(kind)),
    ...note(found.overwrites ? changed : [], overwritten(kind)),
    ...note(newVariables.map(place), NEW_VARIABLE),
    ...specWarnings(kind, applyChanges(fields, {}, pulled, sides), links, request.looksSecret),
    ...(changed.length > 0 ? unsupportedSettingWarnings(older ?? live) : []),
  ];
  return {
    changed,
    warnings,
    mayBeLocalEdit: found.overwrites && (deployed !== undefined || (specs.applied !== undefined && changed.length > 0)),
    isComplete: [...skipped.values()].every((reason) => reason === "unmanaged"),
    unrestored: older && unrestoredPlaces(request, skipped, specs, found),
    pins: pullPins(request, spec, links),
    data: after,
    render: () => renderFile(request, { before, after, changed, spec, links, prefix }),
  };
}

/** A value that is wholly a secret variable, such as a URL that was rotated since, is not meant to be rolled back. */
function unrestoredPlaces(
  request: PullRequest,
  skipped: Selected["skipped"],
  { declared, live, older = live }: PullSides,
  found: PullChanges,
): string[] {
  // Before the first apply, only the live object says what a field with a variable has.
  const changes = request.deployed ? found.changes : diffSpecs(request.file.kind.fields, live, older, EVERYTHING);
  const isLeft = (place: string): boolean =>
    changes.some(
      (change) =>
        [change.field, changeGroup(change, [declared, live, older])[0]].map(snakeCase).includes(place) &&
        !isRotation(request, change),
    );
  return [...skipped].flatMap(([place, why]) =>
    why === "unmanaged" || (why === "variable" && !isLeft(place)) ? [] : place,
  );
}

/** Whether only a secret variable changes: one that is the whole field, or a whole key of the entry, such as its `url`. */
function isRotation({ file, deployed, containsSecret }: PullRequest, { field, leaf, from, to }: Change): boolean {
  const isVariable = (value: unknown): boolean => value instanceof Reference && value.to === "var";
  const written = file.args[field];
  if (isVariable(written)) return deployed ? deployed.secret.includes(field) : containsSecret(from);
  if (!isObject(from) || !isObject(to)) return false;
  const entry = asObjects(written).find(({ name }) => name === leaf) ?? {};
  const secretKeys = Object.keys(entry).filter((key) => isVariable(entry[key]) && containsSecret(from[key]));
  return jsonEqual(omit(from, secretKeys), omit(to, secretKeys));
}

/** Only a pin that someone has moved changes. One that was moved to the current version follows it from then on. */
function pullPins(request: PullRequest, spec: Spec, links: Links): PullRequest["oldPins"] {
  const { live, older, deployed } = request;
  const versionsIn = (side: Spec): Map<string, unknown> =>
    new Map(pinsIn(live.kind, omit(side, ignoredBy(request))).map(({ id, pin, versionKey }) => [id, pin[versionKey]]));
  const [applied, wanted] = [versionsIn(deployed?.spec ?? {}), versionsIn((older ?? live).spec)];

  const pins = { ...request.oldPins };
  for (const { id, address } of followedPins(live.kind, spec, links)) {
    const version = wanted.get(id) as Version | undefined;
    if (version === undefined || version === "latest" || (!older && version === applied.get(id))) continue;
    if (version === links.versions.get(id)) delete pins[address];
    else pins[address] = version;
  }
  return pins;
}

/** Such a change goes into the adopt file. */
const movesOnlyPin = ({ from, to }: Change): boolean =>
  isObject(from) && isObject(to) && jsonEqual(omit(from, ["version"]), omit(to, ["version"]));

/** Gives the fields of which no part is pulled. */
function frozenFields({ file, live, older, deployed }: PullRequest, withVariable: string[]): Map<string, Reason> {
  const frozen = new Map<string, Reason>();
  const { tools } = expandToolForms(file.source.data);
  const setsDefault = asObjects(tools).some((tool) => tool.default_config ?? tool.permission_policy);
  // Pulling the open toolset would remove the restriction that the next apply puts into effect.
  if (setsDefault && readAgent((older ?? live).reply)?.tools?.some(hasIneffectiveDefault))
    frozen.set("tools", "unenforced");
  // A file has a `$var` for each secret in such a field, so the rest of it can be pulled.
  const isPartlySecret = (field: string): boolean =>
    file.kind.fields[field]?.secretKeys !== undefined || isVariableMap(file.kind, field);
  for (const field of deployed?.secret ?? []) if (!isPartlySecret(field)) frozen.set(field, "secretField");
  for (const field of withVariable) frozen.set(field, "variable");
  return frozen;
}

/** Changes of one group are pulled together or not at all. A server that comes or goes is one group with its toolset. */
function changeGroup({ field, leaf, from, to }: Change, sides: Spec[]): [field: string, leaf: string] {
  const toolServer = /^server:(.*)/s.exec(leaf)?.[1] ?? asText(asObject(from ?? to).server);
  const server = field === "tools" ? toolServer : field === "mcpServers" ? leaf : "";
  const comesOrGoes = server !== "" && sides.some((spec) => !serverNames(spec.mcpServers).includes(server));
  return comesOrGoes ? ["mcpServers", server] : [field, leaf];
}

function formatPlace(change: Change, sides: Spec[], containsSecret: ContainsSecret): string {
  const [field, leaf] = changeGroup(change, sides);
  // These fields' leaves are keys of the API. A mount's is an id or a URL, which may contain a secret.
  const name = ["model", "config", "auth"].includes(field)
    ? snakeCase(leaf)
    : field === "resources"
      ? ""
      : field === "tools"
        ? leaf.replace(/^custom:/, "")
        : leaf;
  return formatPath(name && !containsSecret(name) ? [snakeCase(field), name] : [snakeCase(field)]);
}

function writesSecret({ field, leaf, to }: Change, containsSecret: ContainsSecret): boolean {
  if (field !== "tools") return to !== undefined && containsSecret([leaf, to]);
  return (
    containsSecret([asObject(to).tool, asObject(to).wires]) ||
    (to !== undefined && namesSecret([leaf, to], containsSecret))
  );
}
