import * as pulumi from "@pulumi/pulumi";
import type { Declaration } from "../files";
import { UserError } from "../model/errors";
import { asList, asObject, asObjects, type JsonObject } from "../model/json";
import { CALLBACK, checkOptions, OBJECT, orNull } from "../model/options";
import { serverNames } from "../model/permissions/toolbox";
import { printable } from "../model/text";
import { Agent } from "./agent";
import type { AgentArgs } from "./agent-args";
import type { Folder } from "./copies";
import { Credential } from "./credential";
import { Deployment } from "./deployment";
import { Environment } from "./environment";
import { File } from "./file";
import { isPlain } from "./inputs";
import { Memory } from "./memory";
import { MemoryStore } from "./memory-store";
import { Skill } from "./skill";
import { mcp } from "./tools";
import { Vault } from "./vault";

export interface LoadAgentOptions {
  /**
   * The values of `{ $var: name }`, in the form that a program would pass them. A value may be an `Output` or a
   * resource, and a secret stays secret.
   */
  vars?: Record<string, unknown>;
}

export interface AgentsFromDirectoryOptions extends LoadAgentOptions {
  /** Changes each file's arguments before its Agent is created. */
  transform?: (args: AgentArgs, stem: string) => AgentArgs;
  /** For every Agent. A file's `ignore_changes` and `aliases` are added to these, and its `protect` and `retain_on_delete` win. */
  opts?: pulumi.CustomResourceOptions;
}

export interface FromDirectoryOptions extends LoadAgentOptions {
  /** For every resource. A file's `ignore_changes` and `aliases` are added to these, and its `protect` and `retain_on_delete` win. */
  opts?: pulumi.CustomResourceOptions;
}

/** The resources that a folder declares, by stem. */
export interface DirectoryResources {
  agents: Record<string, Agent>;
  credentials: Record<string, Credential>;
  deployments: Record<string, Deployment>;
  environments: Record<string, Environment>;
  files: Record<string, File>;
  memories: Record<string, Memory>;
  memoryStores: Record<string, MemoryStore>;
  skills: Record<string, Skill>;
  vaults: Record<string, Vault>;
}

type ResourceClass = new (name: string, args: never, opts: pulumi.CustomResourceOptions) => pulumi.CustomResource;

const classes: Record<string, ResourceClass> = {
  agents: Agent,
  environments: Environment,
  skills: Skill,
  vaults: Vault,
  credentials: Credential,
  memoryStores: MemoryStore,
  memories: Memory,
  files: File,
  deployments: Deployment,
} satisfies Record<keyof DirectoryResources, ResourceClass>;

/** This is loaded on first use, so that a program without files does not load yaml and zod. */
// eslint-disable-next-line @typescript-eslint/no-require-imports -- its callers are synchronous
const files = (): typeof import("../files") => require("../files") as typeof import("../files");

const MAP = orNull(OBJECT);

const warn = (line: string): void => void pulumi.log.warn(line);

/**
 * Reads one agent file: YAML, JSON, or Markdown with front matter, in the API's own snake_case.
 *
 * @example
 * new qoder.Agent("reviewer", { ...qoder.loadAgent("reviewer.md"), model: "ultimate" });
 */
export function loadAgent(path: string, options: LoadAgentOptions = {}): AgentArgs {
  checkOptions("loadAgent", options, { vars: MAP });
  return files().loadArguments(path, options.vars ?? {}, warn, closeServers) as unknown as AgentArgs;
}

/**
 * Creates one Agent for each agent file in a folder, named by the file's stem, and returns them by that name.
 * It ignores `README.md`, other extensions, and names that start with `_` or `.`.
 *
 * @example
 * const agents = qoder.agentsFromDirectory("agents", { vars: { githubUrl: config.requireSecret("githubUrl") } });
 */
export function agentsFromDirectory(
  directory: string,
  options: AgentsFromDirectoryOptions = {},
): Record<string, Agent> {
  checkOptions("agentsFromDirectory", options, { vars: MAP, transform: CALLBACK, opts: MAP });
  const { vars, transform = (args) => args, opts } = options;
  const declarations = files().loadDeclarations(directory, pulumi.getStack(), vars ?? {});
  return createAll({ directory, type: "Agent" }, declarations, opts ?? {}, (declared, stem) => {
    const args = transform(declared as AgentArgs, stem);
    if (!args) throw new UserError(printable(`${stem}: transform returned nothing. Return the arguments.`));
    return args;
  }).agents;
}

/**
 * Creates a resource for each file in a folder's subfolders (`agents/`, `environments/`, `deployments/` and so on), and
 * a Skill for each folder in `skills/`. Each is named by its stem, and is returned by its kind and that name.
 *
 * @example
 * const { agents, deployments } = qoder.fromDirectory("qoder", { vars: { token: config.requireSecret("token") } });
 */
export function fromDirectory(directory: string, options: FromDirectoryOptions = {}): DirectoryResources {
  checkOptions("fromDirectory", options, { vars: MAP, opts: MAP });
  const { vars, opts } = options;
  return createAll({ directory }, files().loadTree(directory, pulumi.getStack(), vars ?? {}), opts ?? {});
}

/** Denies the tools of each server that has no toolset. The servers come from a variable, which may be an `Output`. */
function closeServers(args: JsonObject): JsonObject {
  const close = (servers: unknown): unknown[] => {
    const named = asObjects(args.tools).map(({ mcpServerName }) => mcpServerName);
    const unnamed = serverNames(servers).filter((name) => !named.includes(name));
    return [...asList(args.tools), ...unnamed.map((name) => mcp(name, { others: "deny" }))];
  };
  // A URL that is secret or not known yet must not make the tools so.
  const onlyName = (server: unknown): unknown =>
    pulumi.Output.isInstance(server) || server instanceof Promise ? server : { name: asObject(server).name };
  const servers = Array.isArray(args.mcpServers) ? args.mcpServers.map(onlyName) : args.mcpServers;
  return { ...args, tools: isPlain(servers) ? close(servers) : pulumi.unsecret(pulumi.output(servers)).apply(close) };
}

function createAll(
  folder: Pick<Folder, "directory" | "type">,
  declarations: Declaration[],
  opts: pulumi.CustomResourceOptions,
  transform = (args: { tools?: unknown }, _stem: string): typeof args => args,
): DirectoryResources {
  const resources = new Map<string, pulumi.CustomResource>();
  for (const declaration of declarations) {
    const { group, stem, address, options } = declaration;
    const declared = declaration.argsWith((reference) => resources.get(reference.address), closeServers);
    const args = transform(declared, stem);
    if (args.tools === declared.tools) declaration.toolWarnings.forEach(warn);
    const own = { ...options, aliases: options.aliases.map((name) => ({ name })) };
    const Class = classes[group];
    if (!Class) throw new Error(`resources/directory.ts does not list ${group}.`);
    resources.set(address, new Class(stem, args as never, pulumi.mergeOptions(opts, own)));
  }
  if (pulumi.runtime.isDryRun())
    void import("./copies.js").then((it) => it.warnOfCopies({ ...folder, resources, opts }));
  const entries = Object.keys(classes).map((group) => {
    const members = declarations.filter((declaration) => declaration.group === group);
    return [group, Object.fromEntries(members.map(({ stem, address }) => [stem, resources.get(address)]))] as const;
  });
  return Object.fromEntries(entries) as unknown as DirectoryResources;
}
