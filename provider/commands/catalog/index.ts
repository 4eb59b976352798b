// Asks each server that the agents use for its tools, and compares the answers with the lock.
// A token goes only to an origin that the lock has, that `--trust` names, or that is the first and only one for its variable.
import {
  hashedOrigin,
  hasOriginOf,
  type Lock,
  LOCK_FILE,
  type LockedServer,
  nearestName,
  type ToolDefinition,
} from "../../access/tools/lock";
import { permissionTable } from "../../access/tools/table";
import { mapInParallel } from "../../account/parallel";
import { fetchCatalog } from "../../api/catalog";
import { mcpTokenVariable } from "../../api/settings";
import { asUserError, UserError } from "../../core/errors";
import { jsonEqual, sortedBy, stableJson } from "../../core/json";
import { groupBy } from "../../core/memo";
import { shellWord } from "../../core/text";
import { closedToolsets, toolChanges, type User } from "./changes";
import type { CatalogReport, CatalogRequest, ToolList } from "./types";

/** One name at one origin. A stack's agents may use several of its URLs, and its entry has the tools of them all. */
interface Server {
  name: string;
  /** As the lock has it. */
  origin: string;
  urls: string[];
  isInFile: boolean;
  users: User[];
  /** The lock's entries for it. Stacks that use different URLs of the origin may each have one. */
  entries: LockedServer[];
  /** The one with which this stack's list is compared. */
  locked?: LockedServer;
}

/** What was found of one list, and what the lock has for it after an update. */
interface Result<Entry> {
  list?: ToolList;
  entries: Entry[];
}

/** Gives the report, and the lock that an update writes. A list that could not be read stays in it as it was. */
export async function compareCatalogs(request: CatalogRequest): Promise<{ report: CatalogReport; lock: Lock }> {
  const { mode, lock, only, trust } = request;
  const servers = serversOf(request);
  refuseUnknownNames(
    [...only, ...trust],
    [...servers, ...lock.servers].map(({ name }) => name),
  );
  const isWanted = ({ name }: { name: string }): boolean => only.length === 0 || only.includes(name);

  const [asked, snorbe] = await Promise.all([
    mapInParallel(servers.filter(isWanted), (server) => askServer(server, request)),
    only.length === 0 ? askSnorbe(request) : { entries: lock.snorbe, list: undefined },
  ]);
  // A refused origin must not take the locked one away, or the next update would take it for the first and trust it.
  const unread = new Set(asked.flatMap(({ list }) => (list?.status === "unread" ? mcpTokenVariable(list.name) : [])));
  const elsewhere = request.ofOtherStacks.flatMap((agent) => agent.servers);
  const stays = (entry: LockedServer): boolean =>
    !isWanted(entry) ||
    unread.has(mcpTokenVariable(entry.name)) ||
    elsewhere.some(({ name, url }) => name === entry.name && url !== undefined && hasOriginOf(entry, url));
  const rest = lock.servers
    .filter((entry) => !isWanted(entry) || !servers.some(({ entries }) => entries.includes(entry)))
    .map((entry): Result<LockedServer> => (stays(entry) ? { entries: [entry] } : release(entry, request)));
  const results = [...asked, ...rest];
  const inOrder = <T extends { name: string; origin?: string; stacks?: string[] }>(items: T[]): T[] =>
    sortedBy(items, ({ name, origin, stacks = [] }) => [name, origin, ...stacks].join("\n"));
  const lists = [...inOrder(results.flatMap(({ list }) => list ?? [])), ...(snorbe.list ? [snorbe.list] : [])];
  return {
    report: { format: 1, report: "catalog", mode, lists },
    lock: { format: 1, servers: inOrder(results.flatMap(({ entries }) => entries)), snorbe: snorbe.entries },
  };
}

/** Gives 1 if a list could not be read, 2 if a check found one that differs from the lock, and otherwise 0. */
export function catalogExitCode({ mode, lists }: CatalogReport): 0 | 1 | 2 {
  if (lists.some(({ status }) => status === "unread")) return 1;
  return mode === "check" && lists.some(({ status }) => status === "changed" || status === "new") ? 2 : 0;
}

export function refuseUnknownNames(given: string[], known: string[]): void {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const nearest = nearestName(unknown, known);
  const choices = known.length > 0 ? `Give one of ${[...new Set(known)].join(", ")}.` : "There is none at all.";
  throw new UserError(`No MCP server has that name. ${nearest ? `Did you mean ${nearest}?` : choices}`);
}

function serversOf({ agents, lock, stack = "" }: CatalogRequest): Server[] {
  const uses = agents.flatMap((agent) =>
    agent.servers.flatMap(({ url, ...rest }) => (url && !rest.isMoved ? [{ ...rest, url, agent }] : [])),
  );
  return [...groupBy(uses, ({ name, url }) => `${name}\n${new URL(url).origin}`).values()].map((same) => {
    const { name, url } = same[0]!;
    const { origin } = new URL(url);
    const entries = lock.servers.filter((entry) => entry.name === name && hasOriginOf(entry, url));
    const locked =
      entries.find(({ stacks }) => stacks?.includes(stack)) ?? entries.find(({ stacks }) => !stacks) ?? entries[0];
    // An entry that is hashed may be another stack's secret, so it stays hashed.
    const isHidden = same.every(({ isSecret }) => isSecret) || (locked && locked.origin !== origin);
    return {
      ...{ name, origin: isHidden ? hashedOrigin(origin) : origin, entries, locked, users: same },
      urls: [...new Set(same.map((it) => it.url))].sort(),
      isInFile: same.some(({ isInFile }) => isInFile),
    };
  });
}

/** Two names share a token if they differ only in case or punctuation, so origins are compared by the token's variable. */
function hasOtherOrigin(server: Server, { lock, agents }: CatalogRequest): boolean {
  const sharesToken = ({ name }: { name: string }): boolean => mcpTokenVariable(name) === mcpTokenVariable(server.name);
  const url = server.urls[0]!;
  const locked = lock.servers.filter(sharesToken);
  if (locked.length > 0) return !locked.some((entry) => hasOriginOf(entry, url));
  const used = agents.flatMap(({ servers }) => servers.filter(sharesToken));
  return used.some((other) => other.url !== undefined && new URL(other.url).origin !== new URL(url).origin);
}

async function askServer(server: Server, request: CatalogRequest): Promise<Result<LockedServer>> {
  const { name, origin, locked, users } = server;
  const { mode, trust, agents } = request;
  const list = { source: "mcp" as const, name, origin, changes: [], closedToolsets: [] };
  const unread = (reason: string): Result<LockedServer> => ({
    list: { ...list, status: "unread", reason },
    entries: server.entries,
  });
  if (!trust.includes(name) && hasOtherOrigin(server, request)) {
    return unread(
      `It was not asked, since ${mcpTokenVariable(name)} belongs to another origin, in ${LOCK_FILE}, a file or the stack. ` +
        `If this one is right too, run \`pulumi-qoder catalog --update\` with --trust ${shellWord(name)}.`,
    );
  }
  if (!locked && mode === "check") return { list: { ...list, status: "new" }, entries: [] };

  const tools = await readTools(server, request).catch(asUserError);
  if (tools instanceof UserError) return unread(tools.message);
  const changes = locked ? toolChanges(locked.tools, tools, users, agents) : [];
  return {
    list: {
      ...list,
      status: !locked ? "new" : changes.length > 0 ? "changed" : "same",
      ...{ tools: tools.length, changes, closedToolsets: closedToolsets(name, locked?.tools ?? [], changes, users) },
    },
    entries: updatedEntries(server, tools, request),
  };
}

/** An update replaces only this stack's list, since another stack may use another URL of the origin, with other tools. */
function updatedEntries(server: Server, tools: ToolDefinition[], request: CatalogRequest): LockedServer[] {
  const { name, origin, urls, isInFile, entries } = server;
  const { stack, ofOtherStacks } = request;
  const elsewhere = ofOtherStacks
    .flatMap(({ servers }) => servers)
    .flatMap((it) => (it.name === name && it.url && new URL(it.url).origin === new URL(urls[0]!).origin ? it.url : []));
  const theirs = entries
    .map((entry) => ({ ...entry, stacks: otherStacks(entry, request) }))
    .filter(({ stacks }) => stacks.length > 0);
  if (!stack || (isInFile && elsewhere.every((url) => urls.includes(url)))) return [{ name, origin, tools }, ...theirs];

  // The entry without `stacks` serves the stacks whose files have the URL, until they get their own.
  const keepsShared = elsewhere.length > 0 && (!isInFile || theirs.length === 0);
  const twin = theirs.find((entry) => jsonEqual(entry.tools, tools));
  return [
    { name, origin, stacks: [...(twin?.stacks ?? []), stack].sort(), tools },
    ...theirs.filter((entry) => entry !== twin),
    ...entries.filter(({ stacks }) => keepsShared && !stacks),
  ];
}

async function readTools(
  { name, origin, urls }: Server,
  { credentials, timeoutSeconds, env }: CatalogRequest,
): Promise<ToolDefinition[]> {
  const { listMcpTools } = await import("../../api/mcp.js");
  const tokenSource = mcpTokenVariable(name);
  // CI systems set a variable to "" when its secret is missing.
  const token = env[tokenSource]?.trim() || undefined;
  const lists = await mapInParallel(urls, (url) =>
    listMcpTools({
      url,
      isSecret: origin !== new URL(url).origin,
      token,
      tokenSource,
      credentials,
      timeoutSeconds,
      env,
    }),
  );
  const tools = groupBy(lists.flat(), (tool) => tool.name);
  // If two URLs define one tool differently, both definitions are kept, so that a change to either is noticed.
  return sortedBy(tools, ([tool]) => tool).map(([, [first, ...more]]) => {
    const variants = more.filter((tool) => !jsonEqual(tool, first));
    return { ...first!, ...(variants.length > 0 && { atOtherUrls: variants }) };
  });
}

const otherStacks = (entry: LockedServer | undefined, { stack }: CatalogRequest): string[] =>
  (entry?.stacks ?? []).filter((name) => name !== stack);

/** Nothing that was read uses this entry. It stays if another stack does, or if the files that may were not read. */
function release(entry: LockedServer, request: CatalogRequest): Result<LockedServer> {
  const { name, origin } = entry;
  const stacks = otherStacks(entry, request);
  if (stacks.length > 0) return { entries: [{ ...entry, stacks }] };
  const list = { source: "mcp" as const, name, origin, changes: [], closedToolsets: [] };
  if (entry.stacks ?? request.hasFiles) return { list: { ...list, status: "unused" }, entries: [] };
  return {
    list: {
      ...list,
      status: "unread",
      reason: "Its URL is in a file that was not read. Name the folder with --files.",
    },
    entries: [entry],
  };
}

async function askSnorbe(request: CatalogRequest): Promise<Result<Lock["snorbe"][number]>> {
  const { mode, lock, agents, hasFiles, env } = request;
  const lockedIds = lock.snorbe.map(({ id }) => id);
  const ids = new Set(hasFiles ? [...agents, ...request.ofOtherStacks].flatMap(({ snorbe }) => snorbe) : lockedIds);
  const list = { source: "snorbe" as const, name: "Snorbe", changes: [], closedToolsets: [] };
  if (ids.size === 0) return { list: lockedIds.length > 0 ? { ...list, status: "unused" } : undefined, entries: [] };

  const unread = (reason: string): Result<Lock["snorbe"][number]> => ({
    list: { ...list, status: "unread", reason },
    entries: lock.snorbe,
  });
  if (lockedIds.length === 0 && mode === "check") return { list: { ...list, status: "new" }, entries: [] };
  const catalog = await fetchCatalog(request, { env }).catch(asUserError);
  if (catalog instanceof UserError) return unread(catalog.message);
  const offered = catalog.map(({ id }) => id);
  // A check reports a locked entry that has gone as removed. An update cannot lock it.
  const absent = [...ids].find((id) => !offered.includes(id) && (mode === "update" || !lockedIds.includes(id)));
  if (absent !== undefined) {
    const [nearest, user] = [nearestName(absent, offered), agents.find(({ snorbe }) => snorbe.includes(absent))];
    const remedy = nearest ? `Did you mean ${JSON.stringify(nearest)}?` : "`pulumi-qoder catalog` lists its entries.";
    return unread(`It has no entry ${JSON.stringify(absent)}, which ${user?.address ?? LOCK_FILE} names. ${remedy}`);
  }

  // The order of these two lists means nothing, as in the digest of `getToolCatalog`.
  const sorted = (names: unknown): unknown => (names as string[] | undefined)?.toSorted();
  const entries = catalog
    .filter(({ id }) => ids.has(id))
    .map((entry) => stableJson({ ...entry, modes: sorted(entry.modes), sseEvents: sorted(entry.sseEvents) }))
    .map((text) => JSON.parse(text) as Lock["snorbe"][number]);
  if (lockedIds.length === 0) return { list: { ...list, status: "new", tools: entries.length }, entries };
  const asTools = (some: Lock["snorbe"]): ToolDefinition[] =>
    some.filter(({ id }) => ids.has(id)).map((entry) => ({ ...entry, name: entry.id }));
  const users = agents.map((agent) => ({
    agent,
    table: permissionTable(
      "off",
      agent.snorbe.map((id) => [id, "allow"]),
    ),
  }));
  const changes = toolChanges(asTools(lock.snorbe), asTools(entries), users, agents);
  return {
    list: { ...list, status: changes.length > 0 ? "changed" : "same", tools: entries.length, changes },
    entries,
  };
}
