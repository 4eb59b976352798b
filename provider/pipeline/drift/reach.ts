// Finds whom the changes made outside Pulumi reach, as a plan does for its own changes.
import { compareGraphs, Graph } from "../../access";
import { GraphReader } from "../../account/graph";
import type { QoderClient } from "../../api/client";
import { ifUserError } from "../../core/errors";
import { maskWholeSecrets } from "../../core/secret-texts";
import type { Observed } from "../../kinds/kind";
import { desiredNode, liveNode } from "../../kinds/node";
import { withoutDrift } from "../../state/review";
import type { ManagedResource } from "../engine/state";
import { reachedSubjects } from "../plan/grants";
import type { ReachedSubject } from "../types";

export interface DriftReach {
  /** By the id of the object that changed. */
  reaches: Map<string, ReachedSubject[]>;
  nameOf: (key: string) => string;
  warnings: string[];
}

type Found = readonly [ManagedResource, Observed];

/**
 * `active` are the stack's live objects, and `widened` those whose access has grown. Without `api` nothing is read, so
 * only the stack's own subjects are found.
 */
export async function readDriftReach(
  active: Found[],
  widened: Found[],
  secrets: string[],
  api?: QoderClient,
): Promise<DriftReach> {
  const names = new Map(active.map(([{ resource }, { id }]) => [id, resource.name]));
  if (widened.length === 0) return { reaches: new Map(), nameOf: (key) => names.get(key) ?? key, warnings: [] };
  const reader = api && new GraphReader(api, undefined, { skipScratch: true });
  const account = await reader?.readAccount().catch(ifUserError(undefined));
  // The stack's objects go by their resources' names. A vault keeps the note of whether its credentials were listed.
  // The reply is left out, so that a deployment's repository tokens are taken from the state: no reply includes them.
  const own = active.map(([{ kind, resource }, live]) => {
    const unknown = kind.node.fields ? undefined : account?.get(live.id)?.unknown;
    return liveNode(kind, { ...live, reply: undefined }, { name: resource.name, unknown });
  });
  const after = (account ?? new Graph([])).with(own);
  const before = after.with(
    widened.map(([{ kind, resource, applied }, { id, spec }]) =>
      desiredNode(kind, { key: id, name: resource.name }, withoutDrift(kind, applied, spec)),
    ),
  );
  // The state wraps the whole of a credential's `auth`, but the name of its secret is public.
  const publicNames = new Set(
    own.flatMap((node) => (node.kind === "credential" ? node.grants.map(({ name }) => name) : [])),
  );
  const hidden = secrets.filter((secret) => !publicNames.has(secret));
  const masked = (reach: ReachedSubject): ReachedSubject => ({
    ...reach,
    summary: maskWholeSecrets(reach.summary, hidden),
    lines: reach.lines.map((line) => maskWholeSecrets(line, hidden)),
  });
  return {
    reaches: new Map([...compareGraphs(before, after)].map(([id, it]) => [id, reachedSubjects(it, after).map(masked)])),
    nameOf: (key) => after.nameOf(key),
    warnings: (reader?.unread ?? []).map(
      ({ part, reason }) => `Could not read ${part}, so the report may not name all that a change reaches. ${reason}`,
    ),
  };
}
