import { agentNode } from "../../model/access/from-spec";
import { asObjects, asText, type JsonObject } from "../../model/json";
import { mcpPrefix } from "../../model/permissions/capabilities";
import { toolFamily } from "../../model/permissions/toolbox";
import type { NodeBuilder } from "../node";
import { hasIneffectiveDefault } from "./unsupported";
import { withOwnPins } from "./wire";

export const node: NodeBuilder = {
  kind: "agent",
  fields: ["tools", "mcpServers", "skills", "multiagent"],
  build: (facts, spec, reply) =>
    agentNode({ ...facts, ineffective: ineffectiveToolsets(reply) }, reply ? withOwnPins(spec, reply) : spec),
};

function ineffectiveToolsets(reply: JsonObject = {}): string[] {
  return asObjects(reply.tools)
    .filter((tool) => tool.default_config != null && hasIneffectiveDefault(tool))
    .map((tool) => (toolFamily(tool.type) === "mcp" ? mcpPrefix(asText(tool.mcp_server_name)) : "built-in"));
}
