import { standardToolName } from "../../access/tools/built-in-tools";
import { builtInKey, mcpKey } from "../../access/tools/capabilities";
import type { JsonObject } from "../../core/json";
import * as read from "../../core/readers";

export interface SessionThread {
  id: string;
  /** Absent for the main thread. */
  parentId?: string;
  agentId?: string;
  agentVersion?: number;
}

/** An event without its content. A call's input and result may contain secrets, so they are never kept. */
export interface SessionEvent {
  id: string;
  type: string;
  /** RFC 3339. The service may leave it out. */
  processedAt?: string;
  /** For a tool call, the capability that it used. */
  capability?: string;
  /** For `session.status_idle`: `end_turn`, `cancelled` or `requires_action`. */
  stopReason?: string;
}

const readThread = read.object({
  id: read.text,
  parent_thread_id: read.text,
  agent: read.object({ id: read.text }),
});

export function parseThread(reply: JsonObject): SessionThread {
  const { id = "", parent_thread_id: parentId, agent } = readThread(reply);
  return {
    id,
    parentId: parentId || undefined,
    agentId: agent?.id || undefined,
    agentVersion: Number(agent?.version) || undefined,
  };
}

/** Reads an event with its content, which may contain secrets. */
export const readEvent = read.object({
  id: read.text,
  type: read.text,
  name: read.text,
  description: read.text,
  mcp_server_name: read.text,
  processed_at: read.text,
  tool_use_id: read.text,
  mcp_tool_use_id: read.text,
  custom_tool_use_id: read.text,
  content: read.list(read.object({ text: read.text })),
  stop_reason: read.object({ type: read.text, event_ids: read.texts }),
  model_usage: read.object({ credits: read.number }),
  error: read.object({ type: read.text, message: read.text, retry_status: read.object({ type: read.text }) }),
});

export type WireEvent = read.Result<typeof readEvent>;

export function parseEvent(reply: JsonObject): SessionEvent {
  const event = readEvent(reply);
  return {
    id: event.id ?? "",
    type: event.type ?? "",
    processedAt: event.processed_at || undefined,
    capability: capabilityUsedBy(event),
    stopReason: event.stop_reason?.type || undefined,
  };
}

function capabilityUsedBy(event: WireEvent): string | undefined {
  const { name = "", mcp_server_name: server = "" } = event;
  switch (event.type) {
    case "agent.tool_use":
      return name.startsWith("browser_") ? "browser" : builtInKey(standardToolName(name));
    case "agent.custom_tool_use":
      return `custom:${name}`;
    case "agent.mcp_tool_use": {
      // The vendor does not say whether the name carries this prefix.
      const prefix = `mcp__${server}__`;
      return mcpKey(server, name.startsWith(prefix) ? name.slice(prefix.length) : name);
    }
    default:
      return undefined;
  }
}
