import type { Lock, ServerGrant } from "../../access/tools/lock";
import type { Env } from "../../api/settings";

/** One agent, as a file declares it or as the stack's state has it. */
export interface CatalogAgent {
  /** As in `agents/reviewer`. */
  address: string;
  /** How its tools are written, so that a report can print a toolset in that form. */
  form: "program" | "names" | "openMap" | "toolsets";
  servers: UsedServer[];
  /** The ids of the entries of Snorbe's catalog that it has. */
  snorbe: string[];
  /** The addresses of the agents in its roster. */
  members: string[];
}

export interface UsedServer extends ServerGrant {
  isSecret: boolean;
  /** The URL is in a file, and not only in the stack's state or config. */
  isInFile: boolean;
  /** The state has this URL, and the agent's file now has another origin. The old one, which may be gone, is not asked. */
  isMoved?: boolean;
}

/** All that `catalog --update` and `--check` work from. */
export interface CatalogRequest {
  mode: "update" | "check";
  lock: Lock;
  agents: CatalogAgent[];
  /** The files as other stacks read them, where that differs. Their servers stay locked, and are not asked with this stack's tokens. */
  ofOtherStacks: CatalogAgent[];
  /** The stack whose state and config were read, if any. */
  stack?: string;
  /** Whether any files were read. If none were, the entries that files need are kept. */
  hasFiles: boolean;
  /** Asks only these servers. If it is empty, all are asked, and Snorbe too. */
  only: string[];
  /** The servers whose origin may differ from the locked one. */
  trust: string[];
  credentials: string[];
  catalogUrl: string;
  timeoutSeconds: number;
  env: Env;
}

/** An agent that may call a tool. `via` is the member of its roster that has the tool. */
export interface ReachedAgent {
  agent: string;
  level: "allow" | "ask";
  via?: string;
}

export interface ToolChange {
  tool: string;
  change: "new" | "removed" | "reworded";
  /** For a reworded tool, each key of its definition that differs. */
  fields?: { field: string; from?: unknown; to?: unknown }[];
  agents: ReachedAgent[];
}

/** The tools of one MCP server, or of Snorbe. */
export interface ToolList {
  source: "mcp" | "snorbe";
  name: string;
  origin?: string;
  /** `new` means that the lock did not have it, and `unused` that nothing uses it any more. */
  status: "same" | "changed" | "new" | "unused" | "unread";
  /** Why it could not be read. */
  reason?: string;
  /** How many tools it has, if it was read. */
  tools?: number;
  changes: ToolChange[];
  /** For the agents that gain a new tool, the closed toolset that grants only what they had. */
  closedToolsets: { agents: string[]; lines: string[] }[];
}

/** `--format json` prints it as it is. It contains no token, and of a URL only the origin. */
export interface CatalogReport {
  format: 1;
  report: "catalog";
  mode: CatalogRequest["mode"];
  lists: ToolList[];
}
