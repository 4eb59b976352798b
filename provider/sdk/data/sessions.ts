import { agentCapabilities } from "../../access/tools/capabilities";
import { newestFirst } from "../../account/listing";
import { sessionPages } from "../../account/sessions";
import type { QoderClient } from "../../api/client";
import type { JsonObject } from "../../core/json";
import { runSpecOf, type Session, snapshotOf } from "../../kinds/session/parse";
import type { GetSessionsArgs, SessionInfo } from "./types";

export async function sessions(api: QoderClient, args: GetSessionsArgs): Promise<SessionInfo[]> {
  const found: SessionInfo[] = [];
  for await (const page of sessionPages(api, args)) found.push(...page.map(toResult));
  return newestFirst(found, ({ createdAt }) => createdAt);
}

/** Each key is named here, so that nothing else of a reply can reach a program. */
function toResult(session: Session): SessionInfo {
  const { id, title, status, createdAt, archivedAt, agentId, agentVersion = 0, deploymentId, reply } = session;
  const [snapshot, run] = [snapshotOf(session), runSpecOf(session)];
  const totalCredits = reply.usage?.total_credits;
  return {
    id,
    title,
    status,
    archived: archivedAt !== undefined,
    createdAt,
    updatedAt: reply.updated_at ?? "",
    agent: { id: agentId, version: agentVersion, name: snapshot.name ?? "" },
    capabilities: agentCapabilities(snapshot) as SessionInfo["capabilities"],
    environmentId: run.environmentId ?? "",
    vaultIds: run.vaultIds ?? [],
    environmentVariableNames: Object.keys(run.environmentVariables ?? {}).sort(),
    metadata: textsOf(reply.metadata ?? {}),
    ...(deploymentId !== undefined && { deploymentId }),
    ...(totalCredits !== undefined && { totalCredits }),
  };
}

const textsOf = (object: JsonObject): Record<string, string> =>
  Object.fromEntries(Object.entries(object).filter((entry): entry is [string, string] => typeof entry[1] === "string"));
