import type { Input } from "@pulumi/pulumi";
import type { Agent } from "./agent";
import type { ResourceArgs } from "./resource";
import type { Skill } from "./skill";
import type { Tool } from "./tool-args";

/** An omitted field is managed and empty: removing `description` clears it. `metadata` is the exception. */
export interface AgentArgs extends ResourceArgs {
  /**
   * The name shown in the console, up to 256 characters. It need not be unique.
   *
   * @default the resource's name
   */
  name?: Input<string>;
  /**
   * A model's id, or an object that adds its options. Which models there are depends on the account.
   *
   * @example "ultimate"
   * @example { id: "ultimate", effort: "max" }
   */
  model: Input<string | Model>;
  /** What the agent is for, up to 2,048 characters. */
  description?: Input<string>;
  /** The system prompt, up to 100,000 characters. */
  system?: Input<string>;
  /**
   * What the agent may do, in up to 128 entries in any order. Without any, it has no tools at all.
   *
   * @example [qoder.tools.builtIn({ allow: ["Read"], ask: ["Bash"] }), qoder.tools.mcp("github", { deny: ["delete_repo"] })]
   */
  tools?: Input<Input<Tool>[]>;
  /** Up to 20 MCP servers. One that has no toolset in `tools` counts as granting all its tools, unasked. */
  mcpServers?: Input<Input<McpServer>[]>;
  /** The skills that the agent may load; over 50 get a warning. A `Skill` is pinned to its latest version, and followed in the same `up`. */
  skills?: Input<Input<Skill | SkillBinding>[]>;
  /** Makes this agent a coordinator that delegates to others. It then needs a built-in toolset. */
  multiagent?: Input<MultiagentArgs>;
  /**
   * Up to 15 labels: keys of up to 64 characters, values of up to 512. Only the keys given here are managed, so other
   * tools may keep their own. A key with an empty value counts as absent.
   */
  metadata?: Input<Record<string, Input<string>>>;
  /**
   * Whether the agent is archived or deleted when it leaves the program. An archived agent stays readable, but cannot be brought back.
   *
   * @default "archive"
   */
  onDelete?: Input<"archive" | "delete">;
}

/** A model with options. An option that is not given is left to the service. */
export interface Model {
  /** The model's id. */
  id: Input<string>;
  /** How hard the model reasons. It must be one that this model offers. */
  effort?: Input<"none" | "low" | "medium" | "high" | "xhigh" | "max">;
  /** The context window in tokens. It must be one that this model offers. */
  contextWindow?: Input<number>;
}

export interface McpServer {
  /** The name by which a toolset refers to the server. It is never secret. */
  name: Input<string>;
  /**
   * The transport: streamable HTTP is the only one.
   *
   * @default "url"
   */
  type?: Input<"url">;
  /** A URL that Qoder can reach. Keep tokens out of it: a vault's credential for the same URL supplies them. */
  url: Input<string>;
}

export interface SkillBinding {
  /** `custom` for the account's own skills, `qoder` for the vendor's. */
  type: Input<"custom" | "qoder">;
  /** The skill's id. */
  skillId: Input<string>;
  /**
   * A version to pin, as a string of digits.
   *
   * @default "latest"
   */
  version?: Input<string>;
}

export interface MultiagentArgs {
  /** The only kind there is. */
  type: Input<"coordinator">;
  /**
   * 1 to 20 members, and at most one advisor.
   *
   * Pass a member as its `Agent`: the roster is then pinned to its version, and follows it in the same `pulumi up`.
   * Qoder pins a bare id once, so a tool revoked from that member later stays usable through this coordinator.
   */
  agents: Input<Input<Agent | string | RosterMember | RosterSelf | RosterAdvisor>[]>;
}

/** An agent given by id. */
export interface RosterMember {
  /** Marks the entry as another agent. */
  type: "agent";
  /** The member's id. */
  id: Input<string>;
  /** The version to delegate to. `latest` follows the member with no review; without one, Qoder pins it once. */
  version?: Input<number | "latest">;
  /** Accepted and ignored, as by the service. */
  name?: Input<string>;
}

/** The coordinator itself. */
export interface RosterSelf {
  /** Marks the entry as the coordinator. */
  type: "self";
}

/** A model that gives advice and uses no tools. */
export interface RosterAdvisor {
  /** Marks the entry as the advisor. */
  type: "advisor";
  /** The model's id. */
  model: Input<string>;
}

/** A roster as the service holds it. */
export interface Multiagent {
  type: "coordinator";
  agents: (
    { type: "agent"; id: string; version: number | "latest" } | { type: "self" } | { type: "advisor"; model: string }
  )[];
}
