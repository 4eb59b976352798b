/**
 * `pulumi-qoder/policy` has guardrails for Pulumi's policy packs.
 *
 * @packageDocumentation
 */
import type { ResourceValidationPolicy } from "@pulumi/policy";
import { normalizeHost } from "../../access/hosts";
import { type Breach, breachesOf, capabilityRemedy, HOST_PATTERN, NOT_A_HOST } from "../../access/rules/checks";
import { alone } from "../../access/rules/judge";
import type { Checks } from "../../access/rules/types";
import { type Capabilities, isBuiltInKey } from "../../access/tools/capabilities";
import { asList, asObject, isObject, type JsonObject, pick, UNKNOWN } from "../../core/json";
import { BOOLEAN } from "../../core/options";
import { agentNode } from "../../kinds/agent/node";
import { definePolicy, NAMES } from "./guardrail";
import type { GuardrailOptions } from "./guardrail";

export type { GuardrailOptions };

export interface NoUnattendedBashOptions extends GuardrailOptions {
  /**
   * The capabilities that may not run unasked, such as `Write`, `mcp:github/delete_repo` or `mcp:github/*`.
   * `*` is every built-in. The names of MCP and custom tools are not checked, so spell them as `capabilities` does.
   *
   * @default ["Bash"]
   */
  tools?: string[];
  /** Built-in tools newer than this package, which `tools` may then name. */
  extraBuiltInTools?: string[];
  /** Tool types newer than this package that are known to be harmless. Any other counts as a shell. */
  trustedToolTypes?: string[];
}

export interface NoOpenToolsetOptions extends GuardrailOptions {
  /**
   * Also requires that each MCP server grants only tools that are named.
   *
   * @default false
   */
  mcp?: boolean;
}

export interface AllowedMcpHostsOptions extends GuardrailOptions {
  /** Host names, on any port. `*.example.com` matches its subdomains only. With none, no server is allowed. */
  hosts?: string[];
}

export interface AllowedModelsOptions extends GuardrailOptions {
  /** Model ids. With none, no model is allowed. */
  models?: string[];
}

export interface RequiredMetadataOptions extends GuardrailOptions {
  /**
   * The keys that must have a value.
   *
   * @default ["owner"]
   */
  keys?: string[];
}

const UNKNOWN_TOOLS =
  "has tools that are not known, and they may grant anything. Give tools and mcpServers known values.";
const GUARDS_NOTHING = "is empty, so it guards nothing. List some, or leave it out.";

const configured = (names: string[]): string => (names.length > 0 ? names.join(", ") : "none is configured");

/** Judges some of an agent's inputs as the rules file would. A preview fails a policy that reads an input it does not know. */
function breachesIn({ capabilities, ...spec }: JsonObject, checks: Checks): Breach[] {
  const facts = { key: "", name: "", capabilities: capabilities as Capabilities | undefined };
  return breachesOf(checks, alone(agentNode(facts, spec)));
}

/**
 * No agent may run Bash without approval, whether it names Bash or has an open toolset. A tool of a type that this
 * package does not know counts as a shell. The policy's name is `no-unattended-bash`.
 *
 * The guardrails see one declared agent at a time: not a grant made in the console, an `Agent.get`, or a member named
 * by id. Where a preview does not know a value, Pulumi makes the policy advisory and runs it again in the update.
 * No violation quotes a URL, a model or a metadata value.
 *
 * @example
 * // policy/index.js, beside a PulumiPolicy.yaml with `runtime: nodejs`. Run `pulumi up --policy-pack policy`.
 * new PolicyPack("agents", { policies: [noUnattendedBash({ except: ["release-bot"] }), noOpenToolset()] });
 */
export function noUnattendedBash(options: NoUnattendedBashOptions = {}): ResourceValidationPolicy {
  return definePolicy(options, {
    name: "no-unattended-bash",
    description: "An agent must ask before it runs a command.",
    options: { tools: NAMES, extraBuiltInTools: NAMES, trustedToolTypes: NAMES },
    *configErrors({ tools = ["Bash"], extraBuiltInTools = [] }) {
      if (tools.length === 0) yield `tools ${GUARDS_NOTHING}`;
      for (const [index, name] of tools.entries()) {
        const remedy = capabilityRemedy(name, extraBuiltInTools, "extraBuiltInTools");
        if (remedy) yield `tools[${index}] ${JSON.stringify(name)} is not a capability. ${remedy}`;
      }
    },
    *check(inputs, { tools = ["Bash"], trustedToolTypes = [] }) {
      if (!isObject(inputs.capabilities)) return yield UNKNOWN_TOOLS;
      const spec = { capabilities: inputs.capabilities };
      const granted = Object.keys(inputs.capabilities);
      // Here `*` guards every built-in, and not only those that Qoder adds later.
      const guarded = tools.flatMap((name) =>
        name === "*" && asObject(inputs.capabilities)[name] !== "allow" ? granted.filter(isBuiltInKey) : name,
      );
      const breaches = guarded.flatMap((can) => breachesIn(spec, { deny: { can, unasked: true } }));
      for (const name of new Set(breaches.map(({ name }) => name))) {
        yield `may run ${name} unasked. Make it ask (always_ask), or take it away.`;
      }
      const types = granted.flatMap((key) => /^unknown:(.*)/s.exec(key)?.[1] ?? []);
      for (const type of types.filter((each) => !trustedToolTypes.includes(each))) {
        yield `has a tool of the unknown type ${type}, which may run anything. Remove it, or add it to trustedToolTypes.`;
      }
    },
  });
}

/** No agent may have a toolset that also grants the tools that the vendor adds later. The policy's name is `no-open-toolset`. */
export function noOpenToolset(options: NoOpenToolsetOptions = {}): ResourceValidationPolicy {
  return definePolicy(options, {
    name: "no-open-toolset",
    description: "An agent must name the tools that it may use.",
    options: { mcp: BOOLEAN },
    *check({ capabilities }, { mcp = false }) {
      if (!isObject(capabilities)) return yield UNKNOWN_TOOLS;
      for (const { name } of breachesIn({ capabilities }, { require: { closedToolsets: true } })) {
        if (name === "*") yield "is granted built-in tools that it does not name. List those that it needs.";
        else if (mcp) yield `is granted ${name}. List the tools that it needs, and deny the others.`;
      }
    },
  });
}

/** Every MCP server must be on one of the given hosts. The policy's name is `allowed-mcp-hosts`. */
export function allowedMcpHosts(options: AllowedMcpHostsOptions = {}): ResourceValidationPolicy {
  return definePolicy(options, {
    name: "allowed-mcp-hosts",
    description: "An agent may use MCP servers on approved hosts only.",
    options: { hosts: NAMES },
    *configErrors({ hosts = [] }) {
      for (const [index, host] of hosts.entries()) {
        if (!HOST_PATTERN.test(host)) yield `hosts[${index}] ${NOT_A_HOST}`;
      }
    },
    *check({ mcpServers }, { hosts = [] }) {
      if (mcpServers === UNKNOWN) return yield UNKNOWN_TOOLS;
      for (const { name } of breachesIn({ mcpServers }, { require: { mcpHosts: hosts.map(normalizeHost) } })) {
        yield `has the MCP server ${name} on a host that is not allowed (${configured(hosts)}).`;
      }
    },
  });
}

/** Every agent, and every advisor on a roster, must use one of the given models. The policy's name is `allowed-models`. */
export function allowedModels(options: AllowedModelsOptions = {}): ResourceValidationPolicy {
  return definePolicy(options, {
    name: "allowed-models",
    description: "An agent may use approved models only.",
    options: { models: NAMES },
    *check(inputs, { models = [] }) {
      const isRefused = (spec: JsonObject): boolean => breachesIn(spec, { require: { models } }).length > 0;
      if (isRefused({ model: inputs.model })) yield `uses a model that is not allowed (${configured(models)}).`;
      // A member's id and version are left unread, since a preview often does not know them.
      const entries = inputs.multiagent === UNKNOWN ? [UNKNOWN] : asList(asObject(inputs.multiagent).agents);
      if (
        isRefused({ multiagent: { agents: entries.filter((it) => it === UNKNOWN || asObject(it).type === "advisor") } })
      ) {
        yield `has an advisor whose model is not allowed (${configured(models)}).`;
      }
    },
  });
}

/** Every agent must declare the given metadata keys, and none may be blank. The policy's name is `required-metadata`. */
export function requiredMetadata(options: RequiredMetadataOptions = {}): ResourceValidationPolicy {
  return definePolicy(options, {
    name: "required-metadata",
    description: "An agent must carry the required labels.",
    options: { keys: NAMES },
    configErrors: ({ keys }) => (keys?.length === 0 ? [`keys ${GUARDS_NOTHING}`] : []),
    *check({ metadata }, { keys = ["owner"] }) {
      for (const { name } of breachesIn(
        { metadata: pick(asObject(metadata), keys) },
        { require: { metadata: keys } },
      )) {
        yield `lacks the metadata key ${name}. Give it a value.`;
      }
    },
  });
}
