// These functions find the ways in which one subject's access breaks one rule. What is not known counts as breaking it.

import { isMasked } from "../../core/fields";
import { asObject, asText, ownValue, UNKNOWN } from "../../core/json";
import { cached } from "../../core/memo";
import { type Access, type Source, unknownSources } from "../access";
import type { Grant } from "../grants";
import type { Graph } from "../graph";
import { ANY_HOST, hostsOverlap, patternsOver } from "../hosts";
import type { AgentSetup, Subject } from "../nodes";
import { routesIn, secretsIn } from "../profile";
import type { AuditQuery, Route } from "../profile-types";
import { matchQuery } from "../queries";
import { nameOfCapability, nameOfRoute } from "../sentences";
import { capabilityLevel, capabilityNames, isBuiltInKey, keysUnder, likelyCapability } from "../tools/capabilities";
import type { Checks, Requirements } from "./types";

/** One way in which a subject breaks a rule. */
export interface Breach {
  check: Exclude<keyof AuditQuery, "unasked"> | keyof Requirements;
  /** The capability, host, secret, server, model or metadata key. It is empty if the whole field is not known. */
  name: string;
  /** Says what the subject does, as in "can use Bash unasked". It never has a server's host, which may be secret. */
  text: string;
  /** The names of the objects that lead from the subject to the one that grants it. */
  via: string[];
  /** It is false if the breach counts only because something is not known. */
  certain: boolean;
}

/** `access` is that of the subject, or a part of it. */
export interface Judged {
  graph: Graph;
  subject: Subject;
  access: Access;
  /** Leaves out the breaches that count only because something is not known. */
  onlyCertain?: boolean;
}

/** A `deny` is broken only if all its conditions are met. Each requirement is broken by itself. */
export function breachesOf({ deny, require = {} }: Checks, judged: Judged): Breach[] {
  if (!deny) return counted(unmet(require, judged), judged);
  const denied: Breach[] = [];
  for (const condition of conditionsOf(deny, judged)) {
    const found = counted(condition, judged);
    if (found.length === 0) return [];
    denied.push(...found);
  }
  return denied;
}

/** Like `breachesOf`, but one condition of a `deny` is enough. */
export const partialBreachesOf = ({ deny, require = {} }: Checks, judged: Judged): Breach[] =>
  counted(deny ? [...conditionsOf(deny, judged)].flat() : unmet(require, judged), judged);

const counted = (breaches: Breach[], { onlyCertain }: Judged): Breach[] =>
  onlyCertain ? breaches.filter(({ certain }) => certain) : breaches;

function* conditionsOf({ can, unasked = false, reaches, holds }: AuditQuery, judged: Judged): Generator<Breach[]> {
  if (can !== undefined || (unasked && reaches === undefined)) yield canUse(judged, can, unasked);
  if (holds !== undefined) yield holding(judged, holds);
  if (reaches !== undefined) yield reaching(judged, reaches, unasked);
}

function unmet({ atMost, budget, models, mcpHosts, metadata, closedToolsets }: Requirements, judged: Judged): Breach[] {
  return [
    ...(atMost ? beyond(judged, atMost) : []),
    ...(budget === undefined ? [] : overBudget(judged, budget)),
    ...(models ? otherModels(judged, models) : []),
    ...(mcpHosts ? otherServers(judged, mcpHosts) : []),
    ...(metadata ? missingKeys(judged, metadata) : []),
    ...(closedToolsets ? openToolsets(judged) : []),
  ];
}

const sure = (check: Breach["check"], name: string, text: string, via: string[] = []): Breach => ({
  ...{ check, name, text, via },
  certain: true,
});
const unsure = (...parts: Parameters<typeof sure>): Breach => ({ ...sure(...parts), certain: false });

const isUnknownIn = ({ grants }: Source, ...fields: string[]): boolean =>
  grants.some(({ code, field }) => code === "unknown" && fields.includes(field));

/** These fields name other agents. While one is not known, neither is anything about those agents. */
const AGENT_FIELDS = ["multiagent", "agent", "version"];

const unknownTools = (check: Breach["check"], { access }: Judged): Breach[] =>
  unknownSources(access, "capabilities").map(({ via }) => unsure(check, "", "has tools that are not known", via));

/** Gives the version of an agent that a source comes from. */
function setupOf({ graph, subject }: Judged, { role, pin }: Source): AgentSetup | undefined {
  if (role === "self") return subject.kind === "agent" ? subject.setup : undefined;
  if (role === "agent" && subject.kind === "session") return subject.setup.snapshot;
  return pin && (pin.snapshot ?? graph.agentAt(pin)?.setup);
}

/** Gives the host of a server, or nothing if its URL is not known. */
function hostOf(judged: Judged, source: Source, { host, target }: Grant): string | undefined {
  const real = isMasked(host ?? "") ? asText(ownValue(setupOf(judged, source)?.secretHosts ?? {}, target)) : host;
  return real && real !== ANY_HOST ? real : undefined;
}

const serversOf = ({ grants }: Source): Grant[] => grants.filter(({ code }) => code === "server");

/** Without `can`, it looks for any capability. */
function canUse({ access }: Judged, can: string | undefined, unasked: boolean): Breach[] {
  const describe = (name: string): string => nameOfCapability(name) + (unasked ? " unasked" : "");
  const found = access.sources.flatMap(({ capabilities, via }) => {
    const names =
      can === undefined ? Object.keys(capabilities) : can.endsWith("/*") ? keysUnder(capabilities, can) : [can];
    const isGranted = (name: string): boolean =>
      unasked ? capabilityLevel(capabilities, name) === "allow" : capabilityLevel(capabilities, name) !== "off";
    return names.filter(isGranted).map((name) => sure("can", name, `can use ${describe(name)}`, via));
  });
  if (found.length > 0) return found;
  // An MCP server that is not known can add only MCP tools.
  const fields = ["tools", ...AGENT_FIELDS, ...(can === undefined || can.startsWith("mcp:") ? ["mcpServers"] : [])];
  return access.sources
    .filter((source) => isUnknownIn(source, ...fields))
    .map(({ via }) => unsure("can", "", `may use ${describe(can ?? "anything")}, since its tools are not known`, via));
}

/** Gives the keys of the vaults that Qoder knows by another name than a report does. */
export const vaultsByDisplayName = cached((graph: Graph) =>
  graph.nodes().flatMap((node) => (node.kind === "vault" && node.displayName ? [[node.displayName, node.key]] : [])),
);

function holding({ graph, subject, access }: Judged, wanted: string): Breach[] {
  // An agent by itself has no secret, and most subjects of a large stack are agents.
  if (access.sources.every(({ role, pin }) => pin || (role === "self" && subject.kind === "agent"))) return [];
  const names = [wanted, ...vaultsByDisplayName(graph).flatMap(([name, key]) => (name === wanted ? key! : []))];
  const matches = names.flatMap((holds) => matchQuery(access, { holds }) ?? []);
  // A secret whose own name is secret may be the one.
  const hidden = access.sources.flatMap(secretsIn).filter(({ name }) => isMasked(name));
  if (matches.length === 0)
    matches.push(...hidden.map(({ via }) => ({ condition: "holds" as const, name: wanted, via, certain: false })));
  return matches.map(({ via, certain }) =>
    certain
      ? sure("holds", wanted, `holds ${wanted}`, via)
      : unsure("holds", "", `may hold ${wanted}, since its secrets are not known`, via),
  );
}

const routesOf = cached(routesIn);

/** Each of these leads to some hosts only, although it is not known to which. */
const BOUNDED_ROUTES: Route["by"][] = ["server", "tunnel", "packageManagers", "limited"];

function reaching(judged: Judged, wanted: string, unasked: boolean): Breach[] {
  const isWanted = ({ host, by }: Route): boolean =>
    wanted === "any" ? host === ANY_HOST && !BOUNDED_ROUTES.includes(by) : isMasked(host) || hostsOverlap(host, wanted);
  const what = wanted === "any" ? "any host" : wanted;
  const found = judged.access.sources.flatMap((source) => {
    const routes = routesOf(source).filter((it) => it.by !== "server" && isWanted(it) && !(unasked && it.asks));
    const servers = wanted === "any" ? [] : serversOf(source);
    return [
      ...routes.map((route) => {
        const name = nameOfRoute(route);
        // These openings are declared, so they are certain although their hosts are not.
        const text =
          route.certain && !isMasked(route.host) ? `reaches ${name}` : `may reach ${what}, since it reaches ${name}`;
        return sure("reaches", name, text + (route.name ? ` by ${route.name}` : ""), source.via);
      }),
      ...servers.flatMap((server) => {
        const [host, name] = [hostOf(judged, source, server), server.target];
        if (host)
          return hostsOverlap(host, wanted)
            ? sure("reaches", name, `reaches ${what} by the MCP server ${name}`, source.via)
            : [];
        return unsure(
          "reaches",
          name,
          `may reach ${what}, since the host of the MCP server ${name} is not known`,
          source.via,
        );
      }),
    ];
  });
  if (found.length > 0) return found;
  return unknownSources(judged.access, "network").map(({ via }) =>
    unsure("reaches", "", `may reach ${what}, since its network is not known`, via),
  );
}

/** Lists each capability that a source grants, at any level. */
const granted = ({ access }: Judged, isWanted: (key: string) => boolean): { key: string; via: string[] }[] =>
  access.sources.flatMap(({ capabilities, via }) =>
    Object.keys(capabilities).flatMap((key) => (capabilities[key] !== "deny" && isWanted(key) ? { key, via } : [])),
  );

function beyond(judged: Judged, allowed: string[]): Breach[] {
  const isUnder = (key: string, entry: string): boolean =>
    entry === "*" ? isBuiltInKey(key) : entry.endsWith("/*") ? key.startsWith(entry.slice(0, -1)) : key === entry;
  const excess = granted(judged, (key) => !allowed.some((entry) => isUnder(key, entry)));
  return [
    ...excess.map(({ key, via }) =>
      sure("atMost", key, `can use ${nameOfCapability(key)}, which at_most does not list`, via),
    ),
    ...unknownTools("atMost", judged),
  ];
}

function openToolsets(judged: Judged): Breach[] {
  const open = granted(judged, (key) => key === "*" || /^mcp:[^/]*\/\*$/.test(key));
  return [
    ...open.map(({ key, via }) =>
      sure("closedToolsets", key, `has an open toolset, which grants ${nameOfCapability(key)}`, via),
    ),
    ...unknownTools("closedToolsets", judged),
  ];
}

function overBudget({ access }: Judged, limit: number): Breach[] {
  return access.sources.flatMap(({ grants }) =>
    grants.flatMap(({ code, field, value }) => {
      if (code === "unknown" && field === "budget") return unsure("budget", "", "has a budget that is not known");
      if (code !== "budget" || Number(value) <= limit) return [];
      const has = value === "Infinity" ? "has no budget" : `has a budget of ${value} credits`;
      return sure("budget", "budget", `${has}, and the limit is ${limit}`);
    }),
  );
}

function otherServers(judged: Judged, allowed: string[]): Breach[] {
  return judged.access.sources.flatMap((source) => {
    const others = serversOf(source).flatMap((server) => {
      const [host, name] = [hostOf(judged, source, server), server.target];
      if (!host) return unsure("mcpHosts", name, `has the MCP server ${name}, whose host is not known`, source.via);
      if (patternsOver(host).some((pattern) => allowed.includes(pattern))) return [];
      return sure("mcpHosts", name, `has the MCP server ${name} on a host that mcp_hosts does not list`, source.via);
    });
    if (others.length > 0 || !isUnknownIn(source, "mcpServers", ...AGENT_FIELDS)) return others;
    return unsure("mcpHosts", "", "has MCP servers that are not known", source.via);
  });
}

function otherModels(judged: Judged, allowed: string[]): Breach[] {
  return judged.access.sources.flatMap((source) => {
    const models = setupOf(judged, source)?.models ?? [];
    const others = models.flatMap((model, index) => {
      if (allowed.includes(model)) return [];
      const uses = index === 0 ? "uses" : "has an advisor that uses";
      return model === UNKNOWN || isMasked(model)
        ? unsure("models", model === UNKNOWN ? "" : model, `${uses} a model that is not known`, source.via)
        : sure("models", model, `${uses} the model ${model}, which models does not list`, source.via);
    });
    if (!isUnknownIn(source, ...AGENT_FIELDS)) return others;
    return [...others, unsure("models", "", "runs agents whose models are not known", source.via)];
  });
}

/** Gives a label's value, "" if there is none, or `UNKNOWN`. */
export function labelOf(subject: Subject, key: string): string {
  const labels = subject.kind === "session" ? undefined : subject.labels;
  return labels === UNKNOWN ? UNKNOWN : asText(ownValue(asObject(labels), key));
}

function missingKeys({ subject }: Judged, keys: string[]): Breach[] {
  if (subject.kind === "session") return [];
  return keys.flatMap((key) => {
    const value = labelOf(subject, key);
    if (value === UNKNOWN) return unsure("metadata", key, `may lack the metadata key ${key}, whose value is not known`);
    return value.trim() === "" ? sure("metadata", key, `lacks the metadata key ${key}`) : [];
  });
}

/** Says how to correct a name that no capability could have. `extraKey` is where the user lists newer built-ins. */
export function capabilityRemedy(name: string, extra: readonly string[], extraKey: string): string | undefined {
  const known = capabilityNames(extra);
  if (known.includes(name) || /^(mcp:[^/*]+\/(\*|[^*]+)|(custom|unknown):[^\s*]+)$/.test(name)) return undefined;
  const [, inFile, tool = "*"] = /^mcp__(.+?)(?:__(.+))?$/.exec(name) ?? [];
  const intended = inFile ? `mcp:${inFile}/${tool}` : likelyCapability(name, known);
  if (intended) return `Write it as ${intended}.`;
  const server = /^mcp:[^/*]+/.exec(name)?.[0];
  if (server) return `Write ${server}/<tool> for one tool, or ${server}/* for all of the server's.`;
  return `Use one of ${known.join(", ")}, mcp:<server>/<tool> or custom:<name>, or add a newer tool to ${extraKey}.`;
}

export const HOST_PATTERN = /^(\*\.)?[\w-]+(\.[\w-]+)*$|^\[[\dA-Fa-f:]+\]$/;
export const NOT_A_HOST =
  "is not a host name. Write it as mcp.example.com or *.example.com, with no scheme, port or path.";
