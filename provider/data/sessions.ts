import { newestFirst } from "../account/listing";
import { sessionPages } from "../account/sessions";
import type { QoderClient } from "../api/client";
import { runSpecOf, type Session, snapshotOf } from "../kinds/session/parse";
import { asObject, asText, asTexts, type JsonObject } from "../model/json";
import { agentCapabilities } from "../model/permissions/capabilities";
import type { GetSessionsArgs, SessionInfo } from "./session-types";

export async function sessions(api: QoderClient, args: GetSessionsArgs): Promise<SessionInfo[]> {
  const found: SessionInfo[] = [];
  for await (const page of sessionPages(api, args)) found.push(...page.map(toResult));
  return newestFirst(found, ({ createdAt }) => createdAt);
}

/** Each key is named here, so that nothing else of a reply can reach a program. */
function toResult(session: Session): SessionInfo {
  const { id, title, status, createdAt, archivedAt, agentId, agentVersion = 0, deploymentId, reply } = session;
  const [snapshot, run] = [snapshotOf(session), runSpecOf(session)];
  const { total_credits: totalCredits } = asObject(reply.usage);
  return {
    id,
    title,
    status,
    archived: archivedAt !== undefined,
    createdAt,
    updatedAt: asText(reply.updated_at),
    agent: { id: agentId, version: agentVersion, name: asText(snapshot.name) },
    capabilities: agentCapabilities(snapshot) as SessionInfo["capabilities"],
    environmentId: asText(run.environmentId),
    vaultIds: asTexts(run.vaultIds),
    environmentVariableNames: Object.keys(asObject(run.environmentVariables)).sort(),
    metadata: textsOf(asObject(reply.metadata)),
    ...(deploymentId !== undefined && { deploymentId }),
    ...(typeof totalCredits === "number" && { totalCredits }),
  };
}

const textsOf = (object: JsonObject): Record<string, string> =>
  Object.fromEntries(Object.entries(object).filter((entry): entry is [string, string] => typeof entry[1] === "string"));
