/**
 * `pulumi-qoder/policy` has guardrails for Pulumi's policy packs.
 *
 * @packageDocumentation
 */
import type { ResourceValidationPolicy } from "@pulumi/policy";
import { hostOfUrl, patternsOver } from "../model/access/hosts";
import { asList, asObject, asText, isObject, UNKNOWN } from "../model/json";
import { BOOLEAN } from "../model/options";
import {
  type Capabilities,
  capabilityLevel,
  capabilityNames,
  keysUnder,
  likelyCapability,
} from "../model/permissions/capabilities";
import { definePolicy, NAMES } from "./guardrail";
import type { GuardrailOptions } from "./guardrail";

export type { GuardrailOptions };

export interface NoUnattendedBashOptions extends GuardrailOptions {
  /**
   * The capabilities that may not run unasked, such as `Write`, `mcp:github/delete_repo` or `mcp:github/*`.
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
  /** Host names, on any port. `*.example.com` stands for every host below it. With none, no server is allowed. */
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

/** No agent may run Bash without approval, whether it names Bash or has an open toolset. */
export function noUnattendedBash(options: NoUnattendedBashOptions = {}): ResourceValidationPolicy {
  return definePolicy(options, {
    name: "no-unattended-bash",
    description: "An agent must ask before it runs a command.",
    options: { tools: NAMES, extraBuiltInTools: NAMES, trustedToolTypes: NAMES },
    *configErrors({ tools = ["Bash"], extraBuiltInTools = [] }) {
      if (tools.length === 0) yield `tools ${GUARDS_NOTHING}`;
      for (const [index, name] of tools.entries()) {
        const remedy = capabilityRemedy(name, extraBuiltInTools);
        if (remedy) yield `tools[${index}] ${JSON.stringify(name)} is not a capability. ${remedy}`;
      }
    },
    *check(inputs, { tools = ["Bash"], trustedToolTypes = [] }) {
      if (!isObject(inputs.capabilities)) return yield UNKNOWN_TOOLS;
      const capabilities = inputs.capabilities as Capabilities;
      for (const tool of new Set(tools.flatMap((name) => expandWildcard(name, capabilities)))) {
        if (capabilityLevel(capabilities, tool) !== "allow") continue;
        yield `may run ${tool} unasked. Make it ask (always_ask), or take it away.`;
      }
      const types = Object.keys(capabilities).flatMap((key) => /^unknown:(.*)/s.exec(key)?.[1] ?? []);
      for (const type of types.filter((each) => !trustedToolTypes.includes(each))) {
        yield `has a tool of the unknown type ${type}, which may run anything. Remove it, or add it to trustedToolTypes.`;
      }
    },
  });
}

/** Says how to correct a name that no capability could have. */
function capabilityRemedy(name: string, extraBuiltInTools: readonly string[]): string | undefined {
  const known = capabilityNames(extraBuiltInTools);
  if (known.includes(name) || /^(mcp:[^/*]+\/(\*|[^*]+)|(custom|unknown):[^\s*]+)$/.test(name)) return undefined;
  const intended = likelyCapability(name, known);
  if (intended) return `Write it as ${intended}.`;
  const server = /^mcp:[^/*]+/.exec(name)?.[0];
  if (server) return `Write ${server}/<tool> for one tool, or ${server}/* for all of the server's.`;
  return `Use one of ${known.join(", ")}, mcp:<server>/<tool> or custom:<name>, or add a newer tool to extraBuiltInTools.`;
}

/** A `*` guards the default, and each tool that is an exception to it. */
const expandWildcard = (name: string, capabilities: Capabilities): string[] =>
  name.endsWith("*") && capabilityLevel(capabilities, name) !== "allow" ? keysUnder(capabilities, name) : [name];

/** No agent may have a toolset that also grants the tools that the vendor adds later. */
export function noOpenToolset(options: NoOpenToolsetOptions = {}): ResourceValidationPolicy {
  return definePolicy(options, {
    name: "no-open-toolset",
    description: "An agent must name the tools that it may use.",
    options: { mcp: BOOLEAN },
    *check({ capabilities }, { mcp = false }) {
      if (!isObject(capabilities)) return yield UNKNOWN_TOOLS;
      if ("*" in capabilities) yield "is granted built-in tools that it does not name. List those that it needs.";
      for (const key of Object.keys(capabilities).filter((name) => mcp && /^mcp:[^/]*\/\*$/.test(name))) {
        yield `is granted ${key}. List the tools that it needs, and deny the others.`;
      }
    },
  });
}

/** Every MCP server must be on one of the given hosts. */
export function allowedMcpHosts(options: AllowedMcpHostsOptions = {}): ResourceValidationPolicy {
  return definePolicy(options, {
    name: "allowed-mcp-hosts",
    description: "An agent may use MCP servers on approved hosts only.",
    options: { hosts: NAMES },
    *configErrors({ hosts = [] }) {
      for (const [index, host] of hosts.entries()) {
        if (/^(\*\.)?[\w-]+(\.[\w-]+)*$|^\[[\da-f:]+\]$/i.test(host)) continue;
        yield `hosts[${index}] is not a host name. Write it as mcp.example.com or *.example.com, with no scheme, port or path.`;
      }
    },
    *check({ mcpServers }, { hosts = [] }) {
      if (mcpServers === UNKNOWN) return yield UNKNOWN_TOOLS;
      for (const server of asList(mcpServers).map(asObject)) {
        if (hosts.some((host) => isOnHost(asText(server.url), host))) continue;
        yield `has the MCP server ${asText(server.name)} on a host that is not allowed (${configured(hosts)}).`;
      }
    },
  });
}

function isOnHost(url: string, allowed: string): boolean {
  // Parsers disagree on where the host ends when a backslash comes before the path.
  if (/^[^/]*\/\/[^/]*\\/.test(url)) return false;
  return patternsOver(hostOfUrl(url)).includes(allowed.toLowerCase());
}

/** Every agent, and every advisor on a roster, must use one of the given models. */
export function allowedModels(options: AllowedModelsOptions = {}): ResourceValidationPolicy {
  return definePolicy(options, {
    name: "allowed-models",
    description: "An agent may use approved models only.",
    options: { models: NAMES },
    *check(inputs, { models = [] }) {
      const isAllowed = (model: unknown): boolean => models.includes(asText(isObject(model) ? model.id : model));
      if (!isAllowed(inputs.model)) yield `uses a model that is not allowed (${configured(models)}).`;
      const isRefused = (entry: unknown): boolean =>
        entry === UNKNOWN || (asObject(entry).type === "advisor" && !isAllowed(asObject(entry).model));
      if (inputs.multiagent === UNKNOWN || asList(asObject(inputs.multiagent).agents).some(isRefused)) {
        yield `has an advisor whose model is not allowed (${configured(models)}).`;
      }
    },
  });
}

/** Every agent must declare the given metadata keys. */
export function requiredMetadata(options: RequiredMetadataOptions = {}): ResourceValidationPolicy {
  return definePolicy(options, {
    name: "required-metadata",
    description: "An agent must carry the required labels.",
    options: { keys: NAMES },
    configErrors: ({ keys }) => (keys?.length === 0 ? [`keys ${GUARDS_NOTHING}`] : []),
    *check({ metadata }, { keys = ["owner"] }) {
      for (const key of keys) {
        const value = asText(asObject(metadata)[key]);
        if (value.trim() === "" || value === UNKNOWN) yield `lacks the metadata key ${key}. Give it a value.`;
      }
    },
  });
}
