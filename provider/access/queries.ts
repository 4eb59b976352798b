// A query asks which subjects can do something, reach a host, or hold a secret.

import { UserError } from "../core/errors";
import { cached } from "../core/memo";
import { firstFew } from "../core/render";
import { printable } from "../core/text";
import { type Access, accessOf, combined, unknownSources } from "./access";
import type { Graph } from "./graph";
import { hostOfUrl, hostsOverlap, normalizeHost } from "./hosts";
import { targetsOf } from "./nodes";
import { ownGrants } from "./own-grants";
import { profileOf, secretsIn } from "./profile";
import type { AccessPart, AuditQuery, Match } from "./profile-types";
import { capabilityLevel, capabilityNames, keysUnder, likelyCapability, mcpKey } from "./tools/capabilities";

/** Says how the access meets a query whose values have been parsed, or gives `undefined` if it does not. */
export function matchQuery(access: Access, { can, unasked = false, reaches, holds }: AuditQuery): Match[] | undefined {
  const results = [
    can !== undefined || (unasked && reaches === undefined) ? matchCan(access, can, unasked) : undefined,
    reaches === undefined ? undefined : matchReaches(access, reaches, unasked),
    holds === undefined ? undefined : matchHolds(access, holds),
  ].filter((matches) => matches !== undefined);
  return results.every((matches) => matches.length > 0) ? results.flat() : undefined;
}

/** Falls back on what is unknown when nothing else meets the condition. */
function orUnknown(
  found: Match[],
  access: Access,
  part: AccessPart,
  match: Pick<Match, "condition" | "name">,
): Match[] {
  if (found.length > 0) return found;
  return unknownSources(access, part).map(({ via }) => ({ ...match, via, certain: false }));
}

function matchCan(access: Access, can: string | undefined, unasked: boolean): Match[] {
  const held = combined(access).capabilities;
  const names = can === undefined ? Object.keys(held) : can.endsWith("/*") ? keysUnder(held, can) : [can];
  const found = names.flatMap((name) =>
    access.sources
      .filter(({ capabilities }) =>
        (unasked ? ["allow"] : ["allow", "ask"]).includes(capabilityLevel(capabilities, name)),
      )
      .map(({ via }): Match => ({ condition: "can", name, via, certain: true })),
  );
  return orUnknown(found, access, "capabilities", { condition: "can", name: can ?? "anything" });
}

function matchReaches(access: Access, wanted: string, unasked: boolean): Match[] {
  const found = profileOf(access)
    .network.filter(({ host, asks }) => hostsOverlap(host, wanted) && !(unasked && asks))
    .map(({ host, via, certain }): Match => ({ condition: "reaches", name: certain ? host : wanted, via, certain }));
  // A `limited` network that lists the host needs no second match that says "may".
  const sure = new Set(found.filter(({ certain }) => certain).map(({ via }) => JSON.stringify(via)));
  const distinct = found.filter(({ certain, via }) => certain || !sure.has(JSON.stringify(via)));
  return orUnknown(distinct, access, "network", { condition: "reaches", name: wanted });
}

/** A token is named by its host, in any case. */
const isNamed = ({ type, name }: { type: string; name: string }, wanted: string): boolean =>
  name === (type === "server" || type === "repository" ? normalizeHost(wanted) : wanted);

function matchHolds(access: Access, wanted: string): Match[] {
  const match = (name: string, via: string[]): Match => ({ condition: "holds", name, via, certain: true });
  const vaults = access.sources.filter(({ role, path, via }) => role === "vault" && [path[0], via[0]].includes(wanted));
  const secrets = access.sources.flatMap((source) =>
    secretsIn(source).filter((secret) => source.path[1] === wanted || isNamed(secret, wanted)),
  );
  const found = [
    ...secrets.map(({ name, via }) => match(name, via)),
    ...vaults.map(({ via }) => match(via.join(), [])),
  ];
  // Which vaults a subject mounts is known even when their credentials are not.
  const isVaultsKnown = !access.sources.some(({ grants }) => grants.some((it) => it.target === "vaultIds"));
  if (wanted.startsWith("vault_") && isVaultsKnown) return found;
  return orUnknown(found, access, "secrets", { condition: "holds", name: wanted });
}

/** Lists every capability that a subject names, with each MCP server's `*` even where all its tools are off. */
export function namedCapabilities(graph: Graph): Set<string> {
  const distinct = new Set(graph.subjects().map((subject) => accessOf(graph, subject)));
  const names = [...distinct]
    .flatMap(({ sources }) => sources)
    .flatMap(({ capabilities, grants }) => [
      ...Object.keys(capabilities),
      ...targetsOf(grants, "server").map((it) => mcpKey(it)),
    ]);
  return new Set(names);
}

/** Takes a host, a pattern such as `*.example.com`, or a URL, of which only the host is kept. */
export function parseHost(text: string): string {
  const host = text.includes("://") && URL.canParse(text) ? hostOfUrl(text) : normalizeHost(text.trim());
  if (/^(\*|(\*\.)?[^\s/@*?#,]+)$/.test(host)) return host;
  // The text is left out, since a mistyped URL may hold a token.
  throw new UserError("The host is not valid. Give one like api.example.com or *.example.com.");
}

/** Lists the secrets and vaults of an account, whether or not a subject holds them. */
const secretsNamedIn = cached((graph: Graph): { type: string; name: string }[] => {
  const sources = [...new Set(graph.subjects().map((subject) => accessOf(graph, subject)))].flatMap((it) => it.sources);
  const stored = graph.nodes().filter(({ kind, ended }) => !ended && (kind === "vault" || kind === "credential"));
  return [
    ...sources.flatMap(secretsIn),
    ...sources.flatMap(({ role, via }) => (role === "vault" ? { type: "vault", name: via.join() } : [])),
    ...stored.flatMap((node) =>
      node.kind === "vault" ? { type: "vault", name: node.name } : secretsIn({ ...ownGrants(graph, node), via: [] }),
    ),
  ];
});

/** Whether an account has the secret, vault or credential that a `holds` query names. */
export function namesSecret(graph: Graph, wanted: string): boolean {
  const { kind } = graph.get(wanted) ?? {};
  return kind === "vault" || kind === "credential" || secretsNamedIn(graph).some((it) => isNamed(it, wanted));
}

/** Refuses a secret that no account has, since an answer of "nobody" to a misspelt name would pass for good news. */
export function requireSecret(graphs: readonly Graph[], wanted: string): void {
  if (graphs.some((graph) => namesSecret(graph, wanted))) return;
  const choices = [...new Set(graphs.flatMap(secretsNamedIn).map(({ name }) => name))].sort();
  const remedy = choices.length > 0 ? `Give one of ${firstFew(choices, 30).join(", ")}.` : "There is none at all.";
  // The text is left out, since it may be a secret's value.
  throw new UserError(printable(`No secret, vault or credential has that name or id. ${remedy}`));
}

/** Takes a variable's name, a server's host or URL, a vault's name or id, or a credential's id. */
export function parseSecretName(text: string): string {
  if (text.includes("://")) return parseHost(text);
  if (text.trim() !== "" && !/[*,]/.test(text)) return text.trim();
  throw new UserError("The secret's name is empty, a pattern or a list. Give one whole name or id, like DB_PASSWORD.");
}

const FORMS = "mcp:<server>/<tool>, mcp:<server>/*, custom:<name>";

/**
 * Gives the key of the capability that a user typed. `known` comes from `namedCapabilities`. A name that fits
 * none is refused, since an answer of "nobody" to a misspelt name would pass for good news.
 */
export function parseCapability(text: string, known: Iterable<string>): string {
  const typed = text.trim().replace(/^mcp__(.+?)__/, "mcp:$1/");
  const named = capabilityNames(known);
  const serverOf = (key: string): string | undefined => /^mcp:([^/]+)\/./.exec(key)?.[1];
  if (named.includes(typed)) return typed;

  const alike = likelyCapability(typed, named);
  if (alike && !alike.includes(":")) return alike;

  const refuse = (why: string): UserError => new UserError(printable(`${JSON.stringify(text)} ${why}`));
  const server = serverOf(typed);
  if (server && named.some((key) => serverOf(key) === server)) {
    const tool = typed.slice(typed.indexOf("/") + 1);
    if (alike) throw refuse(`is not named in this account. Did you mean ${alike}?`);
    // No route lists a server's tools, so any tool of a known server may exist.
    if (tool === "*" || !/[*,]/.test(tool)) return typed;
    throw refuse(`is a pattern or a list. Give one tool by its whole name, or mcp:${server}/* for all of them.`);
  }

  const choices = typed.startsWith("mcp:")
    ? named.flatMap((key) => (serverOf(key) ? [`mcp:${serverOf(key)}/*`] : []))
    : named.filter((key) => (typed.includes(":") ? key.startsWith("custom:") : !key.includes(":")));
  const list = [...new Set(choices)].sort().slice(0, 30).join(", ");
  const remedy = list ? `Give one of ${list}. The other forms are` : "No agent has one of that sort. The forms are";
  throw refuse(`is not a capability in this account. ${remedy} Bash, ${FORMS}.`);
}
