// Until its first apply, an imported object has no applied inputs against which drift could be measured. So `import`
// records what it saw under `seen` in the adopt file. For an agent that is its version, such as `v3`. Qoder keeps no
// versions of the other kinds, so for those it is a short hash of each leaf's path, and of its value.
import { createHash } from "node:crypto";
import { type Change, changePath, diffSpecs, EVERYTHING, type Scope } from "../core/changes";
import { MASK, type Spec } from "../core/fields";
import { stableJson } from "../core/json";
import type { Kind, Observed } from "../kinds/kind";
import { currentVersion } from "../kinds/references";

export const SEEN_PATTERN = /^(v[1-9]\d*|[\w-]{8}( [\w-]{8})*)$/;

const hash = (...parts: unknown[]): string =>
  createHash("sha256").update(stableJson(parts)).digest("base64url").slice(0, 4);

/** Content cannot be compared without a download, and the hash of a secret would let a reader test guesses. */
function isOpaque({ fields }: Kind, { field: name, leaf }: Change, value: unknown): boolean {
  const field = fields[name];
  return (
    field?.derivedFrom !== undefined || (value !== undefined && stableJson([field?.mask?.(leaf, value)]).includes(MASK))
  );
}

/** The id is the salt. */
const entryFor = (id: string, path: string, value: unknown): string => hash(id, path) + hash(id, path, value);

const revisionEntry = (kind: Kind, live: Observed): string =>
  entryFor(live.id, "", currentVersion(kind, live) ?? live.computed.updatedAt);

/** Gives what the adopt file records of an object. One that cannot be changed needs nothing. */
export function describeSeen(kind: Kind, live: Observed): string | undefined {
  if (!kind.remote.update) return undefined;
  if (kind.concurrency.by === "version") return `v${live.computed.version}`;
  const leaves = diffSpecs(kind.fields, {}, live.spec, EVERYTHING);
  const entries = leaves.map((leaf) =>
    entryFor(live.id, changePath(leaf), isOpaque(kind, leaf, leaf.to) ? MASK : leaf.to),
  );
  return [revisionEntry(kind, live), ...entries].join(" ");
}

export const seenVersion = (seen: string): number | undefined =>
  /^v\d{1,6}$/.test(seen) ? Number(seen.slice(1)) : undefined;

/** What became of the leaves in which the program differs from a live object. */
export interface EditsSinceImport {
  /** The program's changes that would overwrite an edit made since the import. */
  overwriting: Change[];
  /** Those of them in which the program has another value than the import saw, too. */
  contested: Change[];
}

/** Compares the hashes with an object as the service gave it. */
export function editsSinceImport(
  kind: Kind,
  seen: string,
  live: Observed,
  desired: Spec,
  scope: Scope,
): EditsSinceImport {
  const entries = seen.split(" ");
  const isUntouched = entries.includes(revisionEntry(kind, live));
  const had = (change: Change, value: unknown): boolean => {
    const entry = entryFor(live.id, changePath(change), isOpaque(kind, change, value) ? MASK : value);
    return value === undefined
      ? !entries.some((each) => each.slice(0, 4) === entry.slice(0, 4))
      : entries.includes(entry);
  };
  const wasEdited = (change: Change): boolean => {
    if (kind.remote.writesSecret?.(change)) return false;
    return isOpaque(kind, change, change.from) ? !isUntouched : !had(change, change.from);
  };
  const edits = diffSpecs(kind.fields, live.spec, desired, scope).filter(wasEdited);
  return {
    overwriting: edits,
    contested: edits.filter((change) => !isOpaque(kind, change, change.to) && !had(change, change.to)),
  };
}
