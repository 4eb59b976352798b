// Tells what each version of an agent changed. It gives a prompt only if asked to, and never a URL.

import { reviewChange, summarize } from "../../access/review";
import { Account, ifFound } from "../../account/account";
import { listAgents } from "../../account/agents";
import { findObject } from "../../account/names";
import { mapInParallel } from "../../account/parallel";
import type { QoderClient } from "../../api/client";
import { type Change, EVERYTHING } from "../../core/changes";
import { asText, sortedBy } from "../../core/json";
import { withMasking } from "../../core/secret-texts";
import { agent } from "../../kinds/agent";
import type { Observed } from "../../kinds/kind";
import { markerStack } from "../../kinds/observe";
import { secretsOf, type Target } from "../coverage";
import { pinChanges } from "./pins";
import type { AgentHistory, PinChange, VersionHistory } from "./types";

/** Gives the masked diffs of the texts among one agent's changes. */
export type TextDiffer = (id: string, changes: Change[]) => VersionHistory["texts"];

const CONTEXT = { ...EVERYTHING, secret: [], follows: [] };

/** Reads the history of the agent that `agent` names, or else of every live agent of each account. */
export function historiesIn(
  target: Target,
  { agent: given, since, diffTexts }: { agent?: string; since?: number; diffTexts?: TextDiffer },
): Promise<AgentHistory[]> {
  return withMasking(secretsOf(target), async () => {
    if (given !== undefined) {
      const { account, live } = await findObject(target.accounts, [agent], given);
      return readHistories(account.api, [live], since, diffTexts);
    }
    const all = await Promise.all(
      target.accounts.map(async ({ api }) => readHistories(api, await listAgents(api), since, diffTexts)),
    );
    return sortedBy(all.flat(), ({ name }) => name);
  });
}

/** With `since`, in milliseconds, earlier versions are left out. Each agent's versions are listed once. */
export function readHistories(
  api: QoderClient,
  agents: Observed[],
  since = -Infinity,
  diffTexts?: TextDiffer,
): Promise<AgentHistory[]> {
  const reader = new Account(api).agentVersions;
  const membersVersions = async (id: string): Promise<Observed[]> => (await ifFound(reader.list(id))) ?? [];
  const isRecent = ({ computed }: Observed): boolean => !(Date.parse(computed.updatedAt ?? "") < since);

  return mapInParallel(agents, async (live) => {
    const oldestFirst = isRecent(live) ? await reader.list(live.id) : [];
    const versions: VersionHistory[] = [];
    for (const [index, version] of oldestFirst.entries()) {
      const before = oldestFirst[index - 1];
      if (isRecent(version))
        versions.push(describeVersion(version, before, await pinChanges(version, before, membersVersions), diffTexts));
    }
    return { id: live.id, name: asText(live.spec.name), archived: live.archived, versions: versions.reverse() };
  });
}

function describeVersion(
  { id, spec, marker, computed }: Observed,
  before: Observed | undefined,
  pins: PinChange[],
  diffTexts?: TextDiffer,
): VersionHistory {
  const review = reviewChange(agent, before?.spec ?? {}, spec, CONTEXT);
  const owner = marker ? `marked by the stack ${markerStack(marker)}` : "lost its ownership marker";
  const parts = [
    before ? "" : "created",
    summarize(before ? review : { ...review, other: [] }, "past"),
    ...pins.map(({ summary }) => summary),
    marker === before?.marker ? "" : owner,
  ];
  // The first version changes nothing, so only its prompts are worth reading.
  const withTexts = review.changes.filter(
    ({ field }) => before !== undefined || field === "system" || field === "tools",
  );
  return {
    version: computed.version ?? 0,
    updatedAt: computed.updatedAt ?? "",
    managedBy: marker ? markerStack(marker) : null,
    summary: parts.filter(Boolean).join("; ") || "no change",
    capabilities: review.capabilities,
    pins,
    ...(diffTexts && { texts: diffTexts(id, withTexts) }),
  };
}
