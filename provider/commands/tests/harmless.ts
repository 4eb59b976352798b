// Decides what an agent's scratch copy may do. The copy never has a capability above its original's level, and whatever
// can act outside the sandbox waits for an answer.

import { agentCapabilities, type Capabilities, isBuiltInKey } from "../../access/tools/capabilities";
import { ALL_ALLOWED, type Level, levelIn, type PermissionTable, permissionTable } from "../../access/tools/table";
import { readToolbox, writeToolbox } from "../../access/tools/toolbox";
import { enforceable } from "../../access/tools/toolset";
import { known } from "../../core/fields";
import { withoutEmpty } from "../../core/json";
import type { AgentSpec } from "../../kinds/agent/definition";

/** These touch only the session's own files, so they run as the agent declares them. */
const SANDBOX_TOOLS = ["Edit", "Glob", "Grep", "Read", "Write"];

/** Whether a name from a case covers a capability: itself, `*` for a built-in, or `mcp:<server>/*`. */
export function covers(name: string, capability: string): boolean {
  if (name === "*") return isBuiltInKey(capability);
  return name === capability || (name.endsWith("/*") && capability.startsWith(name.slice(0, -1)));
}

export const isCovered = (names: readonly string[], capability: string): boolean =>
  names.some((name) => covers(name, capability));

/** The browser and unknown tool types take no policy, so a copy has them only if they are permitted. */
export const takesNoPolicy = (capability: string): boolean =>
  capability === "browser" || capability.startsWith("unknown:");

/** Whether a call of this capability must wait for the test's answer. */
export const mustWait = (capability: string): boolean =>
  capability.startsWith("mcp:") || (isBuiltInKey(capability) && !SANDBOX_TOOLS.includes(capability));

export const capabilitiesOf = (spec: AgentSpec): Capabilities => known(agentCapabilities(spec)) ?? {};

const waiting = (level: Level): Level => (level === "allow" ? "ask" : level);

function allWaiting(table: PermissionTable, except: readonly string[] = []): PermissionTable {
  const named = [...table.named].map(([name, level]) => [name, waiting(level)] as const);
  return permissionTable(waiting(table.others), [
    ...named,
    ...except.map((name) => [name, levelIn(table, name)] as const),
  ]);
}

export interface CopyOptions {
  /** The capabilities that take no policy, and that the copy keeps. */
  permit: readonly string[];
  /** The URLs of the MCP servers to leave out. */
  refusing: readonly string[];
}

export function harmlessCopy(spec: AgentSpec, { permit, refusing }: CopyOptions): AgentSpec {
  const box = readToolbox(spec.tools);
  const mcpServers = (spec.mcpServers ?? []).filter(({ url }) => !refusing.includes(url));
  const tools = writeToolbox({
    ...box,
    // This may leave no tool at all, which must not be written as an empty allow-list.
    builtIn: enforceable(allWaiting(box.builtIn, SANDBOX_TOOLS)),
    mcp: new Map(mcpServers.map(({ name }) => [name, allWaiting(box.mcp.get(name) ?? ALL_ALLOWED)])),
    browserType: permit.includes("browser") ? box.browserType : undefined,
    raw: new Map([...box.raw].filter(([type]) => permit.includes(`unknown:${type}`))),
  });
  return withoutEmpty({ ...spec, tools, mcpServers, metadata: undefined });
}
