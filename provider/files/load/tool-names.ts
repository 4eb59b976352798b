import { BUILT_IN_TOOLSET, serverNames } from "../../access/tools/toolbox";
import { asObjects, asText, asTexts, isEmpty, jsonEqual, type JsonObject, omit, sortedBy } from "../../core/json";
import { isToolMap, mapToToolsets, MCP_NAME, toolsetsToMap } from "./tool-map";

// In its short form, `tools` names the only tools that are granted, in a list or separated by commas.

/** Gives the names in a `tools` value, if it has the short form. An empty value is that form with no names. */
export function shortFormNames(tools: unknown): string[] | undefined {
  if (typeof tools === "string") return tools.split(",").flatMap((name) => name.trim() || []);
  const names = asTexts(tools);
  return tools === null || (Array.isArray(tools) && names.length === tools.length) ? names : undefined;
}

/** Gives the toolsets, in a file's spelling, that grant these tools and no others, on these MCP servers too. */
export function namesToToolsets(names: readonly string[], mcpServers?: unknown): JsonObject[] {
  const builtIns: string[] = [];
  const servers = new Map<string, (string | undefined)[]>();
  for (const name of new Set(names)) {
    const [, server, tool] = MCP_NAME.exec(name) ?? [];
    if (server === undefined) builtIns.push(name);
    else if (!servers.get(server)?.push(tool)) servers.set(server, [tool]);
  }
  // A server with no toolset would grant all its tools.
  for (const server of serverNames(mcpServers)) if (server !== "" && !servers.has(server)) servers.set(server, []);
  return [
    // Qoder reads an empty list as every tool.
    ...(builtIns.length > 0 ? [{ type: BUILT_IN_TOOLSET, enabled_tools: builtIns }] : []),
    ...[...servers].map(([server, tools]) => ({
      type: "mcp_toolset",
      mcp_server_name: server,
      ...(!tools.includes(undefined) && { permission_policy: { type: "always_deny" } }),
      ...(!tools.includes(undefined) &&
        tools.length > 0 && { configs: tools.map((name) => ({ name, permission_policy: { type: "always_allow" } })) }),
    })),
  ];
}

/** Gives a file's data with `tools` as toolsets, whichever form the file uses. */
export function expandToolForms(data: JsonObject, file?: string): JsonObject {
  if (isToolMap(data.tools)) return { ...data, tools: mapToToolsets(data.tools, data.mcp_servers, file) };
  const names = shortFormNames(data.tools);
  return names ? { ...data, tools: namesToToolsets(names, data.mcp_servers) } : data;
}

/**
 * Gives `data`, whose tools are toolsets, with them in the form that the file has `written`. If that form cannot say the
 * same, or the file has no tools yet, they become a map, or else stay toolsets.
 */
export function withToolForm(written: unknown, data: JsonObject, file?: string): JsonObject {
  if (!Array.isArray(data.tools ?? [])) return data;
  if (isEmpty(data.tools) && isEmpty(data.mcp_servers) && isToolMap(written))
    return isEmpty(written) ? { ...data, tools: written } : omit(data, ["tools"]);
  const isMap = isToolMap(written);
  const result = isMap ? data : keepShortForm(written, data);
  const wantsMap = isMap || ((written === undefined || shortFormNames(written)) && asObjects(result.tools).length > 0);
  const map = wantsMap && toolsetsToMap(asObjects(data.tools), data.mcp_servers, isMap ? written : {}, file);
  return map ? { ...data, tools: map } : isMap ? keepShortForm(undefined, data) : result;
}

function keepShortForm(written: unknown, data: JsonObject): JsonObject {
  const [before, toolsets] = [shortFormNames(written), asObjects(data.tools)];
  const inOrder = (list: JsonObject[]): JsonObject[] => sortedBy(list, (it) => asText(it.mcp_server_name));
  const saysTheSame = (names: string[]): boolean =>
    jsonEqual(inOrder(namesToToolsets(names, data.mcp_servers)), inOrder(toolsets));
  if (toolsets.length === 0 && !saysTheSame([])) return omit(data, ["tools"]);
  if (!before) return data;
  if (saysTheSame(before)) return { ...data, tools: written };
  const names = toolsets.flatMap(({ enabled_tools: builtIns, mcp_server_name: server, configs, permission_policy }) => {
    if (typeof server !== "string") return asTexts(builtIns);
    return permission_policy
      ? asObjects(configs).map(({ name }) => `mcp__${server}__${asText(name)}`)
      : `mcp__${server}`;
  });
  if (names.some((name) => /[,\s]/.test(name)) || !saysTheSame(names)) return data;
  if (names.length === 0 && toolsets.length === 0) return data;
  return { ...data, tools: typeof written === "string" && names.length > 0 ? names.join(", ") : names };
}

/** Says how to write the denials of a `disallowedTools` key, which Claude Code's subagent files have. */
export function denialRemedy(data: JsonObject, denied: string[]): string {
  if (isToolMap(data.tools)) return "Remove it, and take those tools out of tools.allow, or name them in tools.deny.";
  const matches = denied.flatMap((name) => [MCP_NAME.exec(name) ?? []]).filter(({ length }) => length > 0);
  if (matches.length === 0) {
    return `Leave those tools out of the names in tools, or write tools: [{ type: ${BUILT_IN_TOOLSET}, disallowed_tools: [...] }].`;
  }
  const granted = shortFormNames(data.tools);
  if (!granted) {
    return "To deny a tool of an MCP server, give that server's mcp_toolset configs: [{ name: <tool>, enabled: false }].";
  }
  const deniedOn = (server: unknown): (string | undefined)[] =>
    matches.flatMap(([, each, tool]) => (each === server ? [tool] : []));
  const kept = granted.filter(
    (name) => !denied.includes(name) && !deniedOn(MCP_NAME.exec(name)?.[1]).includes(undefined),
  );
  const toolsets = namesToToolsets(kept, data.mcp_servers).map((toolset) => {
    const configs = deniedOn(toolset.mcp_server_name).map((name) => ({ name, enabled: false }));
    return configs.length > 0 && !toolset.permission_policy ? { ...toolset, configs } : toolset;
  });
  return `Remove it, and write tools: ${JSON.stringify(toolsets)}`;
}
