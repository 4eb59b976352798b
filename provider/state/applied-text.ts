// Agents edit a memory as they work. A refresh puts their text into the outputs, and `delete` sees only the outputs.
// So the outputs also keep a hash of the text that the program applied.
import { createHash } from "node:crypto";
import type { Spec } from "../core/fields";
import { asText } from "../core/json";
import type { Kind, Observed } from "../kinds/kind";
import type { PriorRecord } from "./record";

/** Hashes the text that others may edit, if the kind has one. It is trimmed, since the service may trim it. */
export function textHash({ removal: { editedField } }: Kind, spec: Spec): string | undefined {
  return editedField && createHash("sha256").update(asText(spec[editedField]).trim()).digest("hex");
}

/**
 * A state that was written without the hash has the applied text itself, unless the program leaves the text to others
 * and someone has written to it.
 */
function appliedHash(kind: Kind, { spec, header, computed }: PriorRecord): string | undefined {
  const mayBeTheirs = header.ignore?.includes(kind.removal.editedField ?? "") && computed.version !== 1;
  return header.appliedHash ?? (mayBeTheirs ? undefined : textHash(kind, spec));
}

/** Whether the live text is another than the program applied. */
export const isEdited = (kind: Kind, prior: PriorRecord, live: Observed): boolean =>
  appliedHash(kind, prior) !== textHash(kind, live.spec);

/** Gives the hash for a refresh to record. A state without one gains it when the applied text leaves the outputs. */
export const hashAfterRefresh = (kind: Kind, prior: PriorRecord, live: Observed): string | undefined =>
  isEdited(kind, prior, live) ? appliedHash(kind, prior) : prior.header.appliedHash;

/** Whether the recorded hash is of another text than the program's, as after an edit was copied into the program. */
export const hasStaleHash = (kind: Kind, { header }: PriorRecord, desired: Spec): boolean =>
  header.appliedHash !== undefined && header.appliedHash !== textHash(kind, desired);
