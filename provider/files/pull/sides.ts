// Brings a file, the state and a live object into one form, in which they can be compared.
import { restoreWriteOnlyFields } from "../../account/complete";
import { applyChanges, type Change } from "../../core/changes";
import { argumentNames, type Spec } from "../../core/fields";
import { asObject, omit, ownValue, pick, UNKNOWN } from "../../core/json";
import { camelCase } from "../../core/text";
import { LIVE_VALUE, unsupplied } from "../../core/unsupplied";
import { pinsIn } from "../../kinds/references";
import { ignoredPaths } from "../../state/ignore-changes";
import { editsSinceImport } from "../../state/imported";
import { declarable, hideValues } from "../from-live/file-data";
import type { Deployed, Folder, LiveObject } from "../from-live/folder";
import { idsNamedBy, type Links } from "../from-live/links";
import type { SecretTests } from "../from-live/secrets";
import type { Adoption } from "../load/adoptions";
import type { DeclaredFile } from "../load/declaration";
import type { Reference } from "../load/reference";
import { keepsLiveValue } from "../load/shape";
import { resolveReferences } from "../load/template";
import type { PullSides } from "./changes";

export interface PullRequest extends SecretTests {
  folder: Folder;
  file: DeclaredFile;
  stack: string;
  /** The other stacks that the file serves. */
  otherStacks: string[];
  /** The changes go under `stacks.<stack>`, so that the other stacks stay as they are. */
  intoPatch: boolean;
  live: LiveObject;
  /** The older version to roll back to. */
  older?: LiveObject;
  deployed?: Deployed;
  links: Links;
  idsByAddress: ReadonlyMap<string, string>;
  /** The pins that the adopt file has for the object. */
  oldPins: Adoption["pins"];
  /** What the adopt file records of the object, until the stack deploys it. */
  seen?: string;
}

export const ignoredBy = ({ file, deployed }: PullRequest): string[] => [
  ...(ignoredPaths(file.options.ignoreChanges, argumentNames(file.kind.fields)) ?? []),
  ...(deployed?.ignored ?? []),
];

/** Lists the fields that cannot be compared, since they have a variable. A variable for a write-only secret does not count. */
export const fieldsWithVariable = ({ kind, references }: DeclaredFile): string[] =>
  Object.keys(kind.fields).filter((field) =>
    references.some(
      ({ to, path }) => to === "var" && camelCase(String(path[0])) === field && !keepsLiveValue(kind, path),
    ),
  );

/** An object that is not deployed yet has no id, so it gets a placeholder. */
const idOf = ({ address }: Reference, { idsByAddress }: PullRequest): string =>
  idsByAddress.get(address) ?? `$ref:${address}`;

/** Gives what a text of the request's file declares. A field with a variable is taken to be unchanged. */
export function declaredBy({ kind, stem, args }: DeclaredFile, request: PullRequest): Spec {
  const { live, older, deployed } = request;
  const target = (older ?? live).spec;
  // A `$ref` has no version of its own, so it agrees with any pin.
  const pins = [target, deployed?.spec ?? {}].flatMap((spec) => pinsIn(kind, spec));
  const versionOf = (id: string): unknown =>
    pins.map((it) => (it.id === id ? it.pin[it.versionKey] : undefined)).find((it) => it && it !== "latest") ?? 1;
  const known = resolveReferences(args, (reference) => {
    if (reference.to === "var") return keepsLiveValue(kind, reference.path) ? unsupplied(reference.name) : UNKNOWN;
    const id = idOf(reference, request);
    return reference.pin?.(id, reference.latest ? "latest" : versionOf(id)) ?? id;
  });
  const { nameField = "", localContent } = kind.inputs;
  const name = known[nameField] ?? (localContent ? target[nameField] : stem);
  const spec = kind.inputs.normalize({ ...known, [nameField]: name });
  const withVariable = fieldsWithVariable(request.file);
  return declarable(kind, { ...omit(spec, withVariable), ...pick(deployed?.spec ?? target, withVariable) });
}

/** No side has a write-only secret, nor the live value of a variable that the file does not spell out. */
export function readSides(request: PullRequest): PullSides {
  const { file, live, older, deployed } = request;
  const { kind } = file;
  const declared = declaredBy(file, request);
  const prior = deployed
    ? ({ source: "state", spec: deployed.spec } as const)
    : ({ source: "adopted", spec: declared } as const);
  const current = restoreWriteOnlyFields(kind, live, prior).spec;
  const { imported, contested } = sinceImport(request, declared, current);
  const applied = deployed?.spec ?? imported;
  const valueIn = (spec: Spec | undefined, field: string, key: string): unknown =>
    ownValue(asObject(spec?.[field]), key);
  const isPlain = (field: string, key: string): boolean => (valueIn(declared, field, key) ?? LIVE_VALUE) !== LIVE_VALUE;
  // A supplied value that has drifted must still differ from the hidden one.
  const mustShow = (field: string, key: string): boolean =>
    isPlain(field, key) || valueIn(applied, field, key) !== valueIn(current, field, key);
  return {
    declared,
    applied: applied && hideValues(kind, declarable(kind, applied), mustShow),
    live: hideValues(kind, declarable(kind, current), isPlain),
    older: older?.spec,
    contested,
  };
}

/**
 * Before the first apply, what `import` saw separates the file's edits from the object's. Where only a hash is left of a
 * value that the object no longer has, the file has that value, unless both have changed it.
 */
function sinceImport(request: PullRequest, declared: Spec, current: Spec): { imported?: Spec; contested?: Change[] } {
  const { live, seen } = request;
  const { kind } = live;
  if (live.imported || !seen || kind.concurrency.by === "version") return { imported: live.imported };
  const scope = { ignored: ignoredBy(request), declared: "all" } as const;
  const { overwriting, contested } = editsSinceImport(kind, seen, live, declared, scope);
  const theirs = overwriting.filter((change) => !contested.includes(change));
  return { imported: applyChanges(kind.fields, current, theirs, [declared]), contested };
}

/** An object that the file names by address or by id keeps that form. */
export function fileLinks(request: PullRequest): Links {
  const { file, links } = request;
  const references = file.references.filter(({ to }) => to === "ref");
  const addresses = new Map(references.map((reference) => [idOf(reference, request), reference.address]));
  const named = idsNamedBy(file.kind, declaredBy(file, request));
  return {
    ...links,
    addressOf: (id) => addresses.get(id) ?? (named.includes(id) ? undefined : links.addressOf(id)),
    ownVersions: new Set(references.filter(({ pin }) => !pin).map((reference) => idOf(reference, request))),
  };
}
