// An adopted object may keep values that the program omits. These checks refuse a write that would need one of them.
import type { Change } from "../core/changes";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import { formatPath } from "../core/text";
import type { Fault, OmittedValue } from "../kinds/kind";
import type { Job } from "./run";

const remedy = ({ variable }: OmittedValue): string =>
  variable === undefined ? "Give a string." : `Add ${JSON.stringify(variable)} to vars.`;

/** Gives the faults of creating an object without these values. */
export function omissionFaults({ kind }: Job, omitted: OmittedValue[]): Fault[] {
  return omitted.map((value) => ({
    path: value.path,
    message: `is missing. ${remedy(value)} Only an adopted ${kind.noun} can keep the value that it has.`,
  }));
}

/** Throws if the request for these changes to `live` would have to carry a value that the resource omits. */
export function refuseResend({ run }: Job, owner: string, changes: readonly Change[], live: Spec): void {
  const sentences = (run.notes.resource(owner).omitted ?? []).flatMap((value) => {
    const cause = changes.find((change) => value.isSentBy(change, live));
    if (!cause) return [];
    const orNone = value.mayNotExist ? " If there is none, remove adoptId once the object is adopted." : "";
    const field = String(value.path[0]);
    return `${formatPath(value.path)} is missing, and the change to ${field} must send it. ${remedy(value)}${orNone}`;
  });
  if (sentences.length > 0) throw new UserError(sentences.join(" "));
}
