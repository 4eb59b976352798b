// This file finds the tools of an agent that no session called, and writes its toolsets without them.

import type { JsonObject } from "../core/json";
import { type AgentSetup, targetsOf } from "./nodes";
import { type Capabilities, capabilityLevel, isBuiltInKey, keysUnder, mcpKey } from "./tools/capabilities";
import { type Level, permissionTable, type PermissionTable } from "./tools/table";
import { BROWSER_TOOLSET, emptyToolbox, writeToolbox } from "./tools/toolbox";

/** What one agent did in the sessions of a period, as their own agent or as a roster member. */
export interface Usage {
  sessions: number;
  /** Every capability that was called, whether the call was allowed or not. */
  called: Set<string>;
  /** The distinct capabilities that the agent had in those sessions, by their JSON. */
  offered: Map<string, Capabilities>;
}

export interface Unused {
  capabilities: string[];
  /** The built-in, browser and MCP toolsets without those. */
  toolsets: JsonObject[];
  /** The custom tools and tools of unknown type that stay. Their definitions may be secret, so they are only named. */
  kept: string[];
}

/** No result means that no tool is known to be unused. */
export function unusedTools({ capabilities, grants }: AgentSetup, { called, offered }: Usage): Unused | undefined {
  const granted = Object.keys(capabilities).filter((key) => capabilities[key] !== "deny");
  const isJudged = (key: string): boolean => !["*", "delegate"].includes(key) && !key.startsWith("unknown:");
  // A tool that was granted after those sessions began had no chance to be called.
  const wasOffered = (key: string): boolean => [...offered.values()].some((it) => capabilityLevel(it, key) !== "off");
  // A server's default stays if any of its tools was called, since Qoder may let a denying default beat a tool's config.
  const wasCalled = (key: string): boolean =>
    key.startsWith("mcp:") && key.endsWith("/*")
      ? [...called].some((it) => it.startsWith(key.slice(0, -1)))
      : called.has(key);
  const unused = granted.filter((key) => isJudged(key) && wasOffered(key) && !wasCalled(key));
  if (unused.length === 0) return undefined;

  const levelOf = (key: string): Level => (unused.includes(key) ? "off" : capabilityLevel(capabilities, key));
  const table = (others: Level, keys: string[], prefix = ""): PermissionTable =>
    permissionTable(
      others,
      keys.map((key) => [decodeURIComponent(key.slice(prefix.length)), levelOf(key)]),
    );
  const box = emptyToolbox();
  // A built-in that is newer than this package is granted by `*`. If it was called, the closed list names it.
  const builtIns = [...granted, ...called].filter((key) => isBuiltInKey(key) && key !== "*" && levelOf(key) !== "off");
  box.builtIn = table("off", builtIns);
  if (levelOf("browser") !== "off") box.browserType = BROWSER_TOOLSET;
  for (const server of targetsOf(grants, "server")) {
    const wildcard = mcpKey(server);
    const named = keysUnder(capabilities, wildcard).filter((key) => key !== wildcard);
    box.mcp.set(server, table(levelOf(wildcard), named, wildcard.slice(0, -1)));
  }
  const kept = granted.filter((key) => /^(custom|unknown):/.test(key) && !unused.includes(key));
  return { capabilities: unused, toolsets: writeToolbox(box), kept };
}
