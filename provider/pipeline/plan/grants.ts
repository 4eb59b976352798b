// Turns the model's gains into the `grants` and `reaches` of a report.
import { type AccessChange, accessOf, type Graph, type Key, type ResourceAccess } from "../../access";
import { highestLevel } from "../../access/access";
import { ANY_HOST } from "../../access/hosts";
import type { ReviewedGrant } from "../../access/review";
import { summarize } from "../../access/review";
import { describeReach, describeSetting, SUBJECT_TYPES } from "../../access/sentences";
import type { Change } from "../../core/changes";
import { sortedBy } from "../../core/json";
import { groupBy, memo } from "../../core/memo";
import type { GrantSummary, ReachedSubject } from "../types";

interface Gains {
  field: string;
  /** The leaf that makes them, if one does by itself. */
  change?: Change;
  gains: ReviewedGrant[];
}

/** Groups the gains by the leaf that makes them. */
export function groupGains(grants: ReviewedGrant[]): Gains[] {
  const groups = new Map<unknown, Gains>();
  for (const each of grants.filter(({ direction }) => direction === "gain")) {
    const { change, grant } = each;
    const field = change?.field ?? grant.field;
    memo(groups, change ?? field, () => ({ field, change, gains: [] })).gains.push(each);
  }
  return [...groups.values()];
}

/** Gives one grant for each field and each object through which it gains. A row lists its own tools' levels apart. */
export function grantsOf(changes: AccessChange[]): GrantSummary[] {
  const gains = changes.filter(
    ({ direction, grant, via }) => direction === "gain" && (grant.code !== "capability" || via.length > 0),
  );
  return [...groupBy(gains, ({ grant, via }) => JSON.stringify([grant.field, via])).values()]
    .map((grants) => ({ field: grants[0]?.grant.field ?? "", summary: summarize({ grants }) }))
    .filter(({ summary }) => summary);
}

export function reachedSubjects({ reaches }: ResourceAccess, after: Graph): ReachedSubject[] {
  return sortedBy(reaches, ({ widens, kind, name }) => `${widens ? 0 : 1} ${kind} ${name}`).map((reach) => {
    const { kind, key, name, via, widens } = reach;
    const [first, setting] = [describeReach(reach), describeSetting(after, key)];
    const summary = setting.length > 0 ? `${first}: ${setting.join(", ")}` : first;
    // A deployment's secrets and network matter to a reviewer only if it gains something.
    const lines = [first, ...(widens ? setting : []).map((line) => `${name}: ${line}`)];
    // Only an object that the plan creates has its URN for a key.
    const isNew = key.startsWith("urn:pulumi:");
    return {
      type: SUBJECT_TYPES[kind] as ReachedSubject["type"],
      name,
      via,
      widens,
      summary,
      lines: isNew ? [] : lines,
    };
  });
}

/** Counts which of these a widening resource has afterwards: a shell that runs unasked, a secret, and a way to any host. */
export function stakesOf(key: Key, after: Graph): number {
  const node = after.live(key);
  const access = node?.kind === "agent" || node?.kind === "deployment" ? accessOf(after, node) : undefined;
  const grants = access?.sources.flatMap((source) => source.grants) ?? (node && "grants" in node ? node.grants : []);
  const hasShell = access !== undefined && highestLevel(access, "Bash").level === "allow";
  const hasSecret = grants.some(({ code }) => code === "secret");
  const reachesAnyHost = grants.some(
    ({ code, value }) => (code === "host" && value === ANY_HOST) || code === "unknown",
  );
  return [hasShell, hasSecret, reachesAnyHost].filter(Boolean).length;
}
