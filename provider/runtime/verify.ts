// These checks compare an object with what was written to it, since the service may accept a write and not apply it.
import { knownCapabilities, type ReviewContext } from "../access/review";
import { type CapabilityChange, compareCapabilities, isGain } from "../access/tools/capabilities";
import { applyChanges, type Change, changePath, diffSpecs, type Scope } from "../core/changes";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import type { Kind, Observed } from "../kinds/kind";
import { reportedPaths } from "../state/review";
import type { Decision } from "./conflict";

/** The object exists, but is not as declared. It is recorded as it is, and the operation fails. */
export class WriteNotAppliedError extends UserError {
  constructor(
    message: string,
    readonly live: Observed,
  ) {
    super(message);
  }
}

/** Gives the leaves that are not as they were sent. An option that the service fills in once removed does not count. */
export function differencesFromSent(kind: Kind, live: Observed, sent: Spec, scope: Scope): Change[] {
  return diffSpecs(kind.fields, live.spec, sent, scope).filter(
    (change) => !(change.to === undefined && kind.fields[change.field]?.filled),
  );
}

/** Gives the pending changes that an object does not show. */
export function unappliedChanges(kind: Kind, live: Observed, { spec, pending }: Decision, scope: Scope): Change[] {
  const sent = new Set(pending.map(changePath));
  return differencesFromSent(kind, live, spec, scope).filter((change) => sent.has(changePath(change)));
}

/** Throws if the reply to a write lacks one of its changes, or a restriction that the write only repeated. */
export function verifyReply(kind: Kind, reply: Observed, decision: Decision, context: ReviewContext): void {
  const unapplied =
    excessCapabilities(kind, decision.spec, reply).length > 0
      ? differencesFromSent(kind, reply, decision.spec, { ...context, ignored: [] })
      : unappliedChanges(kind, reply, decision, context);
  if (unapplied.length > 0) throw notApplied(kind, reply, unapplied, context);
}

export function notApplied(kind: Kind, live: Observed, changes: Change[], context: ReviewContext): Error {
  const paths = reportedPaths(kind, changes, context);
  const open = excessCapabilities(kind, applyChanges(kind.fields, live.spec, changes, []), live).map(
    ({ name, to }) => `${name} ${to === "ask" ? "asks" : "runs unasked"}`,
  );
  const exposure = open.length > 0 ? ` The ${kind.noun} is more open than declared: ${open.join(", ")}.` : "";
  return new WriteNotAppliedError(
    `Qoder accepted the write, but its reply does not have ${paths.join(", ")} as declared.${exposure} ` +
      "The state records the object as it is. Check qoder:dialect, and that the service supports the value.",
    live,
  );
}

function excessCapabilities(kind: Kind, sent: Spec, live: Observed): CapabilityChange[] {
  return compareCapabilities(knownCapabilities(kind, sent), knownCapabilities(kind, live.spec)).filter(isGain);
}
