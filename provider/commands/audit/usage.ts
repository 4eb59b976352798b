import type { Graph } from "../../access";
import { type Unused, unusedTools } from "../../access/unused";
import { readUsage } from "../../account/usage";
import type { QoderClient } from "../../api/client";
import { UserError } from "../../core/errors";
import { asObjects } from "../../core/json";
import { count } from "../../core/render";
import { toSnake } from "../../kinds/wire";
import type { AuditFinding, AuditReport, AuditSettings, AuditSubject } from "./types";

const DAY_MS = 86_400_000;

/** Gives an `unused` finding for each of these agents that has tools which no session called. */
export async function findUnused(
  api: QoderClient,
  graph: Graph,
  subjects: AuditSubject[],
  days: number,
  onProgress: AuditSettings["onProgress"],
): Promise<Pick<AuditReport, "findings" | "unread">> {
  try {
    const usage = await readUsage(api, graph, Date.now() - days * DAY_MS, (read) =>
      onProgress?.(`Reading tool calls: ${count(read, "session")}`),
    );
    const findings = subjects.flatMap(({ id }) => {
      const [node, used] = [graph.get(id), usage.get(id)];
      const unused = node?.kind === "agent" && used && unusedTools(node.setup, used);
      return unused ? [finding(id, unused, used.sessions, days)] : [];
    });
    return { findings, unread: [] };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { findings: [], unread: [{ part: "the sessions' tool calls", reason: error.message }] };
  }
}

function finding(
  subject: string,
  { capabilities, toolsets, kept }: Unused,
  sessions: number,
  days: number,
): AuditFinding {
  const tools = asObjects(toSnake(toolsets));
  const message =
    `It had ${count(sessions, "session")} in the last ${count(days, "day")}, and none called ${capabilities.join(", ")}. ` +
    `If it does not need them, ${kept.length > 0 ? `keep ${kept.join(", ")} and replace its other` : "replace its"} ` +
    `tools with: ${JSON.stringify(tools)}`;
  return { code: "unused", severity: "low", subject, message, capabilities, sessions, tools };
}
