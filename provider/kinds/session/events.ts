import { asObject, asText, type JsonObject } from "../../model/json";
import { standardToolName } from "../../model/permissions/built-in-tools";
import { builtInKey, mcpKey } from "../../model/permissions/capabilities";

export interface SessionThread {
  id: string;
  /** Absent for the main thread. */
  parentId?: string;
  agentId?: string;
  agentVersion?: number;
}

/** An event without its content. A call's input and result may hold secrets, so they are never kept. */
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

export function parseThread({ id, parent_thread_id: parentId, agent }: JsonObject): SessionThread {
  return {
    id: asText(id),
    parentId: asText(parentId) || undefined,
    agentId: asText(asObject(agent).id) || undefined,
    agentVersion: Number(asObject(agent).version) || undefined,
  };
}

export function parseEvent(reply: JsonObject): SessionEvent {
  return {
    id: asText(reply.id),
    type: asText(reply.type),
    processedAt: asText(reply.processed_at) || undefined,
    capability: capabilityUsedBy(reply),
    stopReason: asText(asObject(reply.stop_reason).type) || undefined,
  };
}

function capabilityUsedBy(event: JsonObject): string | undefined {
  const [name, server] = [asText(event.name), asText(event.mcp_server_name)];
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
