// `qoder.lock.json` pins the tool lists that other people own. These functions compare an agent with it.
import { createHash } from "node:crypto";
import { diffChars } from "diff/lib/diff/character.js";
import type { Spec } from "../../core/fields";
import { type JsonObject, UNKNOWN } from "../../core/json";
import { count, firstFew } from "../../core/render";
import { mcpKey } from "./capabilities";
import { ALL_ALLOWED, grantsMore, type PermissionTable } from "./table";
import { readServers, readToolbox } from "./toolbox";

export const LOCK_FILE = "qoder.lock.json";

/** A tool's whole definition, as its server gave it. */
export interface ToolDefinition extends JsonObject {
  name: string;
}

/** One name may have several origins, such as a server for staging and another for production. */
export interface LockedServer {
  name: string;
  /** As in `https://mcp.example.com`. The origin of a secret URL is hashed. */
  origin: string;
  /** The stacks that have this list, unless all have the same URL in a file. An update for another stack then keeps the entry. */
  stacks?: string[];
  tools: ToolDefinition[];
}

export interface Lock {
  format: 1;
  servers: LockedServer[];
  /** The entries of Snorbe's catalog that files name. */
  snorbe: (JsonObject & { id: string; description: string })[];
}

export const EMPTY_LOCK: Lock = { format: 1, servers: [], snorbe: [] };

/** Snorbe describes a tool's parameters in prose, so the custom tool for one takes its request as one text. */
export const CATALOG_INPUT_SCHEMA = {
  type: "object",
  properties: { request: { type: "string" } },
  required: ["request"],
};

export const hashedOrigin = (origin: string): string => `sha256:${createHash("sha256").update(origin).digest("hex")}`;

export function hasOriginOf({ origin: locked }: LockedServer, url: string): boolean {
  const { origin } = new URL(url);
  return locked === origin || locked === hashedOrigin(origin);
}

/** One MCP server of an agent, with the level that the agent gives each tool. */
export interface ServerGrant {
  name: string;
  /** It is absent if it is not known yet, or is a variable. */
  url?: string;
  table: PermissionTable;
}

export function serverGrants({ mcpServers, tools }: Spec): ServerGrant[] {
  const servers = readServers(mcpServers);
  if (servers.length === 0 || tools === UNKNOWN) return [];
  const { mcp } = readToolbox(tools);
  return servers.map(({ name, url }) => ({
    name,
    url: URL.canParse(url) ? url : undefined,
    table: mcp.get(name) ?? ALL_ALLOWED,
  }));
}

/** Gives nothing for a server that is not locked. Without a URL, every origin of that name counts. */
export function lockedToolNames(lock: Lock, { name, url }: Pick<ServerGrant, "name" | "url">): string[] | undefined {
  const entries = lock.servers.filter((entry) => entry.name === name && (url === undefined || hasOriginOf(entry, url)));
  if (entries.length === 0) return undefined;
  return [...new Set(entries.flatMap(({ tools }) => tools.map((tool) => tool.name)))];
}

/** A tool that an agent names, and that its locked server does not have. */
export interface MissingTool {
  server: string;
  tool: string;
  isDenial: boolean;
  /** Completes a sentence that starts with "tools". */
  message: string;
}

export function missingTools(lock: Lock, servers: ServerGrant[]): MissingTool[] {
  return servers.flatMap((server) => {
    const names = lockedToolNames(lock, server);
    if (!names) return [];
    return [...server.table.named]
      .filter(([tool]) => !names.includes(tool))
      .map(([tool, level]) => ({
        server: server.name,
        tool,
        isDenial: level === "off",
        message:
          `${level === "off" ? "denies" : "names"} ${JSON.stringify(tool.slice(0, MAX_TOOL_NAME))}, which the server ` +
          `${server.name} does not have in ${LOCK_FILE}. ${suggestTool(tool, names)}`,
      }));
  });
}

/** Warns of each capability, such as `mcp:github/delete_repo`, whose server is locked and has no such tool. */
export function unlockedCapabilities(lock: Lock, keys: readonly string[]): string[] {
  return keys.flatMap((key) => {
    const name = lockedServerOf(lock, key);
    if (name === undefined || key === mcpKey(name)) return [];
    const names = lockedToolNames(lock, { name }) ?? [];
    if (names.some((tool) => mcpKey(name, tool) === key)) return [];
    return `${key} is not in ${LOCK_FILE}. ${suggestTool(key.slice(key.indexOf("/") + 1), names)}`;
  });
}

/** Gives the name of the server that a capability belongs to, if it is locked. */
export const lockedServerOf = ({ servers }: Lock, key: string): string | undefined =>
  servers.find(({ name }) => key.startsWith(mcpKey(name, "")))?.name;

/** For each `mcp:<server>/*` that a change raises or points at another URL, this lists the locked tools that it grants. */
export function wildcardTools(lock: Lock, before: Spec, after: Spec): Record<string, string[]> {
  const earlier = serverGrants(before);
  const entries = serverGrants(after).flatMap((server): [string, string[]][] => {
    const was = earlier.find(({ name, url }) => name === server.name && url === server.url)?.table.others ?? "off";
    const names = server.url && grantsMore(was, server.table.others) && lockedToolNames(lock, server);
    return names ? [[mcpKey(server.name), names.filter((name) => !server.table.exceptions.has(name))]] : [];
  });
  return Object.fromEntries(entries);
}

const MAX_SPELLED = 100;

export const describeWildcards = (wildcards: Record<string, string[]> = {}): string[] =>
  Object.entries(wildcards).map(([key, names]) => {
    const list = names.length > 0 ? `: ${firstFew(names, MAX_SPELLED).join(", ")}` : "";
    return `${key} covers ${count(names.length, "locked tool")}, and any added later${list}`;
  });

export const MAX_TOOL_NAME = 256;

function suggestTool(typed: string, names: readonly string[]): string {
  const nearest = nearestName(typed, names);
  const choices = names.length > 0 ? `Its tools are ${firstFew(names, 10).join(", ")}.` : "It has no tools.";
  const hint = nearest === undefined ? choices : `Did you mean ${JSON.stringify(nearest)}?`;
  return `${hint} If the tool is new, run \`pulumi-qoder catalog --update\`.`;
}

/** A name that extends the typed one wins, so `delete_repo` finds `delete_repository` and not `delete_ref`. */
export function nearestName(typed: string, names: readonly string[]): string | undefined {
  const fold = (name: string): string =>
    name
      .slice(0, MAX_TOOL_NAME)
      .toLowerCase()
      .replace(/[-_. ]/g, "");
  const wanted = fold(typed);
  const score = (name: string): number => {
    const length = name.length + wanted.length;
    if (name.includes(wanted)) return 1 + wanted.length / length;
    // Names that differ in more than half of their letters are not alike.
    const parts = diffChars(name, wanted, { maxEditLength: Math.min(length / 2, 20) }) ?? [];
    return parts.reduce((shared, part) => shared + (part.added || part.removed ? 0 : (2 * part.count) / length), 0);
  };
  const scored = names.map((name) => ({ name, score: score(fold(name)) }));
  return scored.filter((it) => it.score > 0.5).sort((a, b) => b.score - a.score)[0]?.name;
}
