import type * as pulumi from "@pulumi/pulumi";
import { unpackedTools } from "../../core/deep-json";
import { definition, type fields } from "../../kinds/agent/definition";
import { FOLLOWS } from "../../state/hidden-input";
import type { AgentArgs, McpServer, Model, Multiagent, SkillBinding } from "./agent-args";
import { withPackedTools } from "./deep-tools";
import { REFERENCE } from "./inputs";
import { QoderResource, type Shape } from "./resource";
import type { Tool } from "./tool-args";

const shape: Shape<typeof fields, AgentArgs, Agent> = {
  ...definition,
  computed: { version: true, capabilities: true, updatedAt: true },
  prepare: withPackedTools,
};

/**
 * A Qoder cloud agent. Its tools are its permissions, and the preview says what it may newly do.
 *
 * Every change is made in place, as a new version. A live session keeps the tools that it began with, until
 * `pulumi-qoder revoke` takes one away.
 *
 * @example
 * const reviewer = new qoder.Agent("reviewer", {
 *   model: "ultimate",
 *   system: "Review the diff. Never push.",
 *   tools: [qoder.tools.builtIn({ allow: ["Read", "Grep"], ask: ["Bash"] })],
 * });
 */
export class Agent extends QoderResource {
  /** The name shown in the console. */
  declare readonly name: pulumi.Output<string>;
  /** The model, with any option that the service filled in. */
  declare readonly model: pulumi.Output<string | pulumi.Unwrap<Model>>;
  /** What the agent is for, or "". */
  declare readonly description: pulumi.Output<string>;
  /** The system prompt, or "". */
  declare readonly system: pulumi.Output<string>;
  /** The tools, in canonical form. */
  declare readonly tools: pulumi.Output<pulumi.Unwrap<Tool>[]>;
  /** The MCP servers, by name. */
  declare readonly mcpServers: pulumi.Output<pulumi.Unwrap<McpServer>[]>;
  /** The skills, by id. */
  declare readonly skills: pulumi.Output<pulumi.Unwrap<SkillBinding>[]>;
  /** The roster, with the version to which each member is pinned. */
  declare readonly multiagent: pulumi.Output<Multiagent | null>;
  /** The declared metadata keys. For `Agent.get`, all of them. */
  declare readonly metadata: pulumi.Output<Record<string, string>>;
  /** The version that this stack last saw. */
  declare readonly version: pulumi.Output<number>;
  /**
   * What the agent may do: `Bash`, `*`, `mcp:<server>/<tool>`, `custom:<name>` and so on. `allow` runs unasked, `ask`
   * waits for approval, and `deny` is an exception under a granted `*`. These names are never secret.
   */
  declare readonly capabilities: pulumi.Output<Record<string, "allow" | "ask" | "deny">>;
  /** When the agent was last changed, in RFC 3339. */
  declare readonly updatedAt: pulumi.Output<string>;

  /** @internal */
  private readonly __owned: boolean;

  constructor(name: string, args: AgentArgs, opts?: pulumi.CustomResourceOptions) {
    super(shape, name, args, opts);
    this.__owned = !opts?.id;
    // Few programs read this output, so it is converted on first use.
    const stored = (this as Agent).tools;
    let tools: unknown;
    Object.defineProperty(this, "tools", {
      get: () => (tools ??= stored.apply(unpackedTools)),
      set: (value: unknown) => (tools = value),
    });
  }

  /** Reads an agent that this stack does not own. Fails if it is missing or archived. */
  static get(name: string, id: pulumi.Input<string>, opts?: pulumi.CustomResourceOptions): Agent {
    return new Agent(name, {} as AgentArgs, { ...opts, id });
  }

  /** @internal A pin follows only an agent of this stack. The changes of one that is only read are not reviewed. */
  override [REFERENCE](): unknown {
    return { type: "agent", id: super[REFERENCE](), version: this.version, ...(this.__owned && { [FOLLOWS]: true }) };
  }
}
