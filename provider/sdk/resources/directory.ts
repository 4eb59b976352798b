import * as pulumi from "@pulumi/pulumi";
import { serversWithoutToolset } from "../../access/tools/toolbox";
import { asUserError, UserError } from "../../core/errors";
import { asList, asObject, type JsonObject, UNKNOWN } from "../../core/json";
import { CALLBACK, checkOptions, OBJECT, orNull, TEXT } from "../../core/options";
import { printable } from "../../core/text";
import type * as Files from "../../files";
import type { Declaration, Vars } from "../../files";
import type { Reference } from "../../files/load/reference";
import type { JoinLater } from "../../files/load/text-parts";
import { Agent } from "./agent";
import type { AgentArgs } from "./agent-args";
import type { Folder } from "./copies";
import { Credential } from "./credential";
import type { CredentialArgs } from "./credential";
import { Deployment } from "./deployment";
import type { DeploymentArgs } from "./deployment-args";
import { Environment } from "./environment";
import type { EnvironmentArgs } from "./environment";
import { File } from "./file";
import type { FileArgs } from "./file";
import { secretVariablesIn, withSecretVariables } from "./identity";
import { isPlain, REFERENCE } from "./inputs";
import { Memory } from "./memory";
import type { MemoryArgs } from "./memory";
import { MemoryStore } from "./memory-store";
import type { MemoryStoreArgs } from "./memory-store";
import { type ImportedOptions, SEEN } from "./resource";
import { Skill } from "./skill";
import type { SkillArgs } from "./skill";
import { mcp } from "./tools";
import { Vault } from "./vault";
import type { VaultArgs } from "./vault";

export interface LoadAgentOptions {
  /**
   * The values of `{ $var: name }`, in the form that a program would pass them. A value may be an `Output` or a
   * resource, and a secret stays secret.
   *
   * @default the project's own config keys, each secret or plain as it was set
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

export interface LoadDirectoryOptions {
  /**
   * The stack whose `stacks` patches and `only_in` apply. It must have a `Pulumi.<stack>.yaml`.
   *
   * @default no stack: every file, with no patch
   */
  stack?: string;
  /**
   * The values of `{ $var: name }`.
   *
   * @default the plain values in the stack's `Pulumi.<stack>.yaml`
   */
  vars?: Record<string, unknown>;
}

/** The arguments that a folder's files give, by stem. */
export interface DirectoryArguments {
  agents: Record<string, AgentArgs>;
  credentials: Record<string, CredentialArgs>;
  deployments: Record<string, DeploymentArgs>;
  environments: Record<string, EnvironmentArgs>;
  files: Record<string, FileArgs>;
  memories: Record<string, MemoryArgs>;
  memoryStores: Record<string, MemoryStoreArgs>;
  skills: Record<string, SkillArgs>;
  vaults: Record<string, VaultArgs>;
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
} satisfies Record<keyof DirectoryResources | keyof DirectoryArguments, ResourceClass>;

/** This is loaded on first use, so that a program without files does not load yaml and zod. */
// eslint-disable-next-line @typescript-eslint/no-require-imports -- its callers are synchronous
const files = (): typeof Files => require("../../files") as typeof Files;

/** Pulumi prints an error's first line twice, so this puts a heading above the faults. */
function load<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new UserError(`${printable(path)} cannot be loaded:\n${asUserError(error).message}`);
  }
}

const MAP = orNull(OBJECT);

const warn = (line: string): void => void pulumi.log.warn(line);

function configVars(): Vars {
  // Every supported SDK has this function, and leaves it out of its types.
  const { isConfigSecret } = pulumi.runtime as unknown as { isConfigSecret: (key: string) => boolean };
  const keepSecret = (key: string, value: unknown): unknown =>
    isConfigSecret(key) ? withSecretVariables(pulumi.secret(value), [key.slice(key.indexOf(":") + 1)]) : value;
  return new (files().ConfigVars)(pulumi.getProject(), pulumi.runtime.allConfig(), keepSecret);
}

/**
 * Reads one agent file: YAML, JSON, or Markdown with front matter, in the API's own snake_case. It applies the
 * stack's patch, and refuses what is not an argument: `$ref`, `only_in` and the resource options.
 *
 * @example
 * new qoder.Agent("reviewer", { ...qoder.loadAgent("reviewer.md"), model: "ultimate" });
 */
export function loadAgent(path: string, options: LoadAgentOptions = {}): AgentArgs {
  checkOptions("loadAgent", options, { vars: MAP });
  const vars = options.vars ?? configVars();
  return load(path, () =>
    files().loadArguments(path, vars, warn, { stack: pulumi.getStack(), closeServers, joinLater }),
  ) as unknown as AgentArgs;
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
  const declarations = load(directory, () =>
    files().loadDeclarations(directory, pulumi.getStack(), vars ?? configVars()),
  );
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
 * Files are UTF-8, up to 4 MB and 110 levels deep. A BOM and CRLF line ends change nothing. Anchors and merge keys work,
 * and tags, a repeated key and a second document are refused. Where the API wants text, a bare `1.10` or `true` is the
 * text as written. Keys inside `metadata`, `environment_variables` and `input_schema` are never re-cased; write `$$var`
 * for one that is really named `$var`. References may not form a cycle.
 *
 * @example
 * const { agents, deployments } = qoder.fromDirectory("qoder", { vars: { token: config.requireSecret("token") } });
 */
export function fromDirectory(directory: string, options: FromDirectoryOptions = {}): DirectoryResources {
  checkOptions("fromDirectory", options, { vars: MAP, opts: MAP });
  const { vars, opts } = options;
  const declarations = load(directory, () => files().loadTree(directory, pulumi.getStack(), vars ?? configVars()));
  return createAll({ directory }, declarations, opts ?? {});
}

/**
 * Reads a folder as `fromDirectory` does, and returns each file's arguments by kind and stem. It needs no engine, no
 * mocks and no network, so it suits unit tests. It throws an error that lists every fault.
 *
 * A `{ $ref }` stays as it is written, and so does a `{ $var }` that has no value. `checkAgent` accepts both.
 *
 * @example
 * const { agents } = qoder.loadDirectory("qoder", { stack: "production" });
 * assert.equal(qoder.checkAgent(agents.refunds).Bash, "ask");
 */
export function loadDirectory(directory: string, options: LoadDirectoryOptions = {}): DirectoryArguments {
  checkOptions("loadDirectory", options, { stack: TEXT, vars: MAP });
  const { checkStack, loadTree, plainConfigVars, variableValue } = files();
  const { stack = "" } = options;
  if (options.stack !== undefined) checkStack(directory, stack);
  const vars = options.vars ?? plainConfigVars(directory, stack);
  const declarations = loadTree(directory, stack, "unknown");
  return byGroup<DirectoryArguments>(declarations, (declaration) =>
    declaration.argsBy(
      (reference) => variableValue(vars, reference) ?? asWritten(reference),
      closeServers,
      joinIfKnown,
    ),
  );
}

/** Gives a reference as its file has it. `checkAgent` sees an id of the right kind there, or an unknown value. */
function asWritten({ kind, name, address, pin, latest }: Reference): JsonObject {
  const written = kind ? { $ref: address, ...(latest && { version: "latest" }) } : { $var: name };
  const id = kind ? kind.idPrefix + Buffer.from(name).toString("hex") : UNKNOWN;
  return Object.defineProperty(written, REFERENCE, { value: () => (pin ? pin(id, undefined) : id) });
}

const joinLater: JoinLater = (parts, join) =>
  withSecretVariables(pulumi.all(parts).apply(join), secretVariablesIn(parts));

/** A text with a part that has no value is that part. */
const joinIfKnown: JoinLater = (parts, join) => parts.find((it) => REFERENCE in asObject(it)) ?? joinLater(parts, join);

/** Gives each server that has no toolset one at this level. The servers come from a variable, which may be an `Output`. */
function closeServers(args: JsonObject, others: "allow" | "ask" | "deny"): JsonObject {
  const close = (servers: unknown): unknown[] => {
    const unnamed = serversWithoutToolset(args.tools, servers);
    return [...asList(args.tools), ...unnamed.map((name) => mcp(name, { others }))];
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
  transform = (args: { tools?: unknown; adoptId?: unknown }, _stem: string): typeof args => args,
): DirectoryResources {
  const resources = new Map<string, pulumi.CustomResource>();
  for (const declaration of declarations) {
    const { group, stem, address, options } = declaration;
    const declared = declaration.argsWith((reference) => resources.get(reference.address), closeServers, joinLater);
    const args = transform(declared, stem);
    if (args.tools === declared.tools) declaration.toolWarnings.forEach(warn);
    declaration.patchWarnings.forEach(warn);
    const own = { ...options, aliases: options.aliases.map((name) => ({ name })) };
    const Class = classes[group];
    if (!Class) throw new Error(`resources/directory.ts does not list ${group}.`);
    // A transform may adopt another object than the import saw.
    const seen = args.adoptId === declared.adoptId ? declaration.seen : undefined;
    const merged: ImportedOptions = { ...pulumi.mergeOptions(opts, own), [SEEN]: seen };
    resources.set(address, new Class(stem, args as never, merged));
  }
  if (pulumi.runtime.isDryRun())
    void import("./copies.js").then((it) => it.warnOfCopies({ ...folder, resources, opts }));
  return byGroup<DirectoryResources>(declarations, ({ address }) => resources.get(address));
}

function byGroup<Groups>(declarations: Declaration[], valueOf: (declaration: Declaration) => unknown): Groups {
  const entries = Object.keys(classes).map((group) => {
    const members = declarations.filter((declaration) => declaration.group === group);
    return [group, Object.fromEntries(members.map((member) => [member.stem, valueOf(member)]))] as const;
  });
  return Object.fromEntries(entries) as Groups;
}
