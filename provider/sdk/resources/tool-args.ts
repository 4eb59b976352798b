import type { Input } from "@pulumi/pulumi";
import type { builtInTools } from "../../access/tools/built-in-tools";

/** One entry of an agent's `tools`. The builders in `qoder.tools` make these. */
export type Tool = BuiltInToolset | McpToolset | CustomTool | BrowserToolset | RawTool;

/** One of `builtInTools`, or a newer name that the config key `qoder:extraBuiltInTools` lists. */
export type BuiltInToolName = (typeof builtInTools)[number] | (string & {});

/** Qoder's own tools. An agent has at most one such entry. */
export interface BuiltInToolset {
  /** The toolset's type, with any date. */
  type: Input<"agent_toolset_20260401" | (string & {})>;
  /** The only tools granted. Without it, **all** are granted, and those that the vendor adds later. Never empty. */
  enabledTools?: Input<Input<BuiltInToolName>[]>;
  /** Tools that are hidden and denied. */
  disallowedTools?: Input<Input<BuiltInToolName>[]>;
  /** Exceptions for single tools. */
  configs?: Input<Input<ToolConfig>[]>;
  /**
   * The policy of the tools that have none of their own. `always_ask` and `always_deny` are sent as a closed list, so
   * tools that the vendor adds later are off, and so is `VideoGen` unless it is named.
   */
  defaultConfig?: Input<DefaultToolConfig>;
}

/** The tools of one MCP server. */
export interface McpToolset {
  /** Marks the entry as a server's toolset. */
  type: Input<"mcp_toolset">;
  /** The name of an entry in `mcpServers`. */
  mcpServerName: Input<string>;
  /**
   * Exceptions for single tools, by the server's own names in full: `*` and `mcp__` are refused. Qoder does not say whether
   * an `always_allow` here beats the toolset's `always_deny`, so it counts as granted.
   */
  configs?: Input<Input<ToolConfig>[]>;
  /**
   * The policy of the server's tools that have none of their own.
   *
   * @default { type: "always_allow" }
   */
  permissionPolicy?: Input<PermissionPolicy>;
  /** Another way to give `permissionPolicy`. If both are given, they must agree. */
  defaultConfig?: Input<DefaultToolConfig>;
}

export interface CustomToolArgs {
  /** 1 to 128 letters, digits, `_` or `-`. Unique ignoring case, and not a built-in's name. It is never secret. */
  name: Input<string>;
  /** Tells the model what the tool does, and when to call it. */
  description: Input<string>;
  /** A JSON Schema whose `type` is `object`, up to 100 levels deep and 64 KiB. It is sent as it is. */
  inputSchema: Input<Record<string, unknown>>;
}

/** A tool that your own client carries out. */
export interface CustomTool extends CustomToolArgs {
  /** Marks the entry as a custom tool. */
  type: Input<"custom">;
}

/** Lets the agent drive a browser. The provider sends the beta header that this needs. */
export interface BrowserToolset {
  /** The toolset's type, with any date. */
  type: Input<"browser_toolset_20260714" | (string & {})>;
}

/** A tool of a type newer than this package. */
export interface RawTool {
  /** Marks the entry as one to send unchanged. */
  type: "raw";
  /** The entry as the API takes it. */
  wire: Input<Record<string, unknown>>;
}

export interface ToolConfig {
  /** The tool's name. */
  name: Input<string>;
  /**
   * `false` hides and denies the tool. `true` sets no policy, and is refused for a tool outside `enabledTools`.
   *
   * @default true
   */
  enabled?: Input<boolean>;
  /**
   * What happens when the agent calls it.
   *
   * @default that of the toolset
   */
  permissionPolicy?: Input<PermissionPolicy>;
}

export interface DefaultToolConfig {
  /** `false` is refused, since Qoder is not known to honour it. Use `enabledTools`, or a server's `permissionPolicy`. */
  enabled?: Input<true>;
  /**
   * What happens when the agent calls a tool that has no policy of its own.
   *
   * @default { type: "always_allow" }
   */
  permissionPolicy?: Input<PermissionPolicy>;
}

export interface PermissionPolicy {
  /** The call runs unasked, waits for approval, or is refused. */
  type: Input<"always_allow" | "always_ask" | "always_deny">;
}

/** Which tools get which level. Each name may be in one list only. */
export interface Grants<Name, Others> {
  /** Tools that run unasked. */
  allow?: Input<readonly Input<Name>[]>;
  /** Tools whose every call waits for approval. */
  ask?: Input<readonly Input<Name>[]>;
  /** Tools that are denied. */
  deny?: Input<readonly Input<Name>[]>;
  /** The level of every other tool. It covers those added later, except for `"ask"` on built-ins. */
  others?: Input<Others>;
}
