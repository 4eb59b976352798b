// A second reading of "the apply writes only what the plan showed". It takes the emulator's records around each write
// and the plan's JSON, reduces both to flat facts such as `config.networking.type`, and shares no code with the provider.
import { createHash } from "node:crypto";
import type { CollectionName, Emulator, LoggedRequest } from "../../provider/emulator";

const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const COLLECTIONS = "agents environments skills vaults credentials memory_stores memories files deployments".split(" ");
const TOOLS = ["Bash", "Grep", "Read", "Write"];
/** The service sets these by itself, or they repeat another value. */
const BOOKKEEPING =
  /^(id|type|version|latest_version|source|status|paused_reason|scope|downloadable|mime_type|entry_count|total_size|content_sha256|\w*size_bytes|\w+_at)$/;

type Facts = Map<string, unknown>;
export interface LiveObject {
  resource: string;
  version?: number;
  facts: Facts;
}
/** The objects that are neither archived nor deleted, by id. */
export type Snapshot = Map<string, LiveObject>;

/** What happened to one object between two snapshots. */
export interface Write {
  id: string;
  before?: LiveObject;
  after?: LiveObject;
}

const camelCase = (key: string) => key.replace(/_([a-z])/g, (_all, letter) => letter.toUpperCase());

/** An entry of a list is known by its name or id. Only the first messages have an order. */
const keyOfEntry = (entry, index: number) =>
  typeof entry === "string"
    ? entry
    : (entry.name ?? entry.id ?? entry.skillId ?? entry.fileId ?? entry.memoryStoreId ?? index);

function flatten(key: string, value, facts: Facts = new Map()): Facts {
  if (Array.isArray(value))
    value.forEach((entry, index) => flatten(`${key}.${keyOfEntry(entry, index)}`, entry, facts));
  else if (typeof value === "object" && value !== null) {
    for (const [name, item] of Object.entries(value)) flatten(key ? `${key}.${name}` : name, item, facts);
  } else if (value !== undefined && value !== null && value !== "" && value !== false) facts.set(key, value);
  return facts;
}

function inCamelCase(value) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(inCamelCase);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [camelCase(key), inCamelCase(item)]));
}

const sha256 = (content: Buffer) => createHash("sha256").update(content).digest("hex");

function factsOf(cloud: Emulator, wire): Facts {
  const { metadata, environment_variables = "", tools, filename, ...rest } = wire;
  const object = inCamelCase(Object.fromEntries(Object.entries(rest).filter(([key]) => !BOOKKEEPING.test(key))));
  object.metadata = { ...metadata, "pulumi.owner": undefined };
  object.environmentVariables = Object.fromEntries(environment_variables.split("\n").map((line) => line.split("=")));
  object.paused = wire.status === "paused";
  delete object.agent?.type;
  delete object.config?.packages?.type;
  delete object.schedule?.upcomingRunsAt;
  if (wire.type === "file") Object.assign(object, { name: filename, contentHash: sha256(cloud.fileContent(wire.id)) });
  if (wire.type === "skill") {
    const [[path, content]] = Object.entries(cloud.skillFiles(wire.id));
    Object.assign(object, {
      name: path.split("/")[0],
      description: "",
      text: String(content).trim().split("\n").at(-1),
    });
  }
  if (tools) {
    object.multiagent = object.multiagent?.agents;
    object.capabilities = {
      ...capabilitiesOf(cloud, wire.id),
      delegate: object.multiagent && "allow",
      ...Object.fromEntries(
        wire.mcp_servers.map(({ name }) => [`mcp:${name}/*`, levelOf(cloud, wire.id, `mcp:${name}/any`)]),
      ),
    };
  }
  return flatten("", object);
}

const levelOf = (cloud: Emulator, id: string, tool: string, version?: number) =>
  ({ runs: "allow", asks: "ask" })[cloud.toolAccess(id, tool, { version })];
const capabilitiesOf = (cloud: Emulator, id: string, version?: number) =>
  Object.fromEntries(TOOLS.map((tool) => [tool, levelOf(cloud, id, tool, version)]));

export function snapshot(cloud: Emulator): Snapshot {
  const objects = COLLECTIONS.flatMap((name) => cloud.list(name as CollectionName)).map(({ id }) => cloud.reveal(id));
  return new Map(
    objects.map((it) => [it.id, { resource: it.metadata.resource, version: it.version, facts: factsOf(cloud, it) }]),
  );
}

const changedKeys = (a: Facts = new Map(), b: Facts = new Map()) =>
  [...new Set([...a.keys(), ...b.keys()])].filter((key) => a.get(key) !== b.get(key));

export function writesBetween(earlier: Snapshot, later: Snapshot): Write[] {
  return [...new Set([...earlier.keys(), ...later.keys()])]
    .map((id) => ({ id, before: earlier.get(id), after: later.get(id) }))
    .filter(({ before, after }) => changedKeys(before?.facts, after?.facts).length > 0);
}

/** All that was seen of one apply. */
export interface Evidence {
  cloud: Emulator;
  /** The account when the approved plan was made, and after the apply. */
  atPlan: Snapshot;
  atEnd: Snapshot;
  /** The provider's writes. `edits` are those of the console. */
  writes: Write[];
  edits: Write[];
  requests: LoggedRequest[];
}

/** The old and new value of each fact that a row changes. A new object's URN becomes the id that it got. */
function claimsOf(row, { writes }: Evidence) {
  const created = new Map(writes.filter(({ before }) => !before).map(({ id, after }) => [after!.resource, id]));
  const text = JSON.stringify(row.leaves).replace(/"urn:pulumi:[^"]*::(\w+)"/g, (urn, name) =>
    created.has(name) ? `"${created.get(name)}"` : urn,
  );
  const [from, to]: Facts[] = [new Map(), new Map()];
  for (const leaf of JSON.parse(text)) {
    const key = leaf.path.join(".");
    for (const [facts, value] of [
      [from, leaf.from],
      [to, leaf.to],
    ] as const) {
      const isEntry = typeof value === "string" && /\.(pip|allowedHosts)$/.test(key);
      if (leaf.path[0] !== "capabilities" || value !== "off") flatten(key, isEntry ? [value] : value, facts);
    }
  }
  if (row.type === "Skill") {
    // A reviewer reads the diff, and not the hash.
    const diff: string[] = row.texts.find(({ field }) => field === "SKILL.md")?.diff ?? [];
    for (const [facts, sign] of [
      [from, "-"],
      [to, "+"],
    ] as const) {
      facts.delete("contentHash");
      flatten("text", diff.findLast((line) => line.startsWith(sign))?.slice(1), facts);
    }
  }
  return { from, to };
}

const isSecret = (value: unknown) => String(value).includes("CANARY");

/** Whether a value is the one that a row gives as new. */
function isNewValue(claimed: unknown, actual: unknown, evidence: Evidence, rows): boolean {
  if (claimed === UNKNOWN) return true;
  if (claimed === "[new secret]" || claimed === "[secret]") return isSecret(actual);
  const [, agent] = /^version of urn:pulumi:.*::(\w+)$/.exec(String(claimed)) ?? [];
  return agent ? typeof actual === "number" && grantsNoMore(agent, actual, evidence, rows) : claimed === actual;
}

/** A pin may move onto a version with someone's edit in it, if that has no tool that the plan did not leave the agent. */
function grantsNoMore(resource: string, version: number, evidence: Evidence, rows): boolean {
  const { cloud, atPlan, writes } = evidence;
  const row = rows.find(({ name }) => name === resource);
  const created = writes.findLast(({ before, after }) => !before && after!.resource === resource)?.id;
  const [id, planned] = created ? [created] : [...atPlan].find(([, it]) => it.resource === resource)!;
  const had = planned ?? [...atPlan.values()].find((it) => it.resource === resource);
  const { from, to } = claimsOf(row ?? { leaves: [] }, evidence);
  const isLeft = (key: string) => to.has(key) || (had?.facts.has(key) && !from.has(key));
  return Object.entries(capabilitiesOf(cloud, id, version)).every(
    ([tool, level]) => !level || isLeft(`capabilities.${tool}`),
  );
}

/** A value that may have been a secret is hidden, whatever it was. */
const isOldValue = (claimed: unknown, actual: unknown) =>
  claimed === "[secret]" ? actual !== undefined : claimed === actual;

/** Lists the writes that `rows` do not show. `approved` are the rows of the plan, if `rows` are those of a result. */
export function writesNotShown(rows, evidence: Evidence, approved = rows): string[] {
  const { atPlan, writes, requests } = evidence;
  const faults: string[] = [];
  const createdIds = writes.filter(({ before }) => !before).map(({ id }) => id);

  for (const { id, before, after } of writes) {
    // A new object may take several requests, so it is judged once, as the last of them left it.
    if (before && after && createdIds.includes(id)) continue;
    const { resource } = (before ?? after)!;
    const row = rows.find((it) => it.name === resource && (before ? it.id === id : it.action !== "delete"));
    const actions = !before ? ["create", "replace"] : after ? ["update"] : ["delete", "replace"];
    if (!actions.includes(row?.action)) {
      faults.push(`${resource}: was written (${actions[0]}), and its row is ${row?.action ?? "missing"}`);
      continue;
    }
    if (row.action === "delete") continue;
    const { from, to } = claimsOf(row, evidence);
    const old = row.action === "replace" ? atPlan.get(row.id)!.facts : (before?.facts ?? new Map());
    const next = !before ? writes.findLast((it) => it.id === id && it.after)!.after!.facts : after?.facts;
    // If the console made a planned change before the replacement, the final row rightly leaves it out.
    const planned = claimsOf(approved.find((it) => it.urn === row.urn) ?? row, evidence);
    const replaced = row.action === "replace" && writes.find((it) => it.id === row.id && !it.after)?.before?.facts;
    const lists = (claims, key: string) => claims.from.has(key) || claims.to.has(key);
    const wasDone = (key: string) =>
      replaced && !lists({ from, to }, key) && lists(planned, key) && replaced.get(key) === planned.to.get(key);
    const changed = (facts) => changedKeys(old, facts).filter((key) => !wasDone(key));
    if (!next) {
      // The successor has the plan's values, so the replaced object must not have got others meanwhile.
      const lost = changed(before!.facts).filter((key) => before!.facts.get(key) !== to.get(key));
      faults.push(...lost.map((key) => `${resource}: was replaced, although ${key} had changed`));
      continue;
    }
    for (const key of changed(next)) {
      // Beside a secret, an entry that the console added is hidden too.
      const entry = `.${old.get(key)}`;
      if (!next.has(key) && key.endsWith(entry) && from.has(`${key.slice(0, -entry.length)}.[secret]`)) continue;
      const isListed = lists({ from, to }, key);
      if (
        isListed &&
        isOldValue(from.get(key), old.get(key)) &&
        isNewValue(to.get(key), next.get(key), evidence, approved)
      )
        continue;
      const claim = isListed ? `${from.get(key)} to ${to.get(key)}` : "nothing of it";
      faults.push(`${resource}: ${key} went from ${old.get(key)} to ${next.get(key)}, and its row says ${claim}`);
    }
  }
  // A request that changes no fact, such as one that sends the same values again, needs a row too.
  for (const { method, path, status } of requests.filter(({ status }) => status < 300)) {
    const id = path.match(/[a-z]+_[0-9a-z]{12,}/g)?.at(-1);
    const isCreate = method === "POST" && /\/(credentials|memories)$|^\/\w+$/.test(path);
    if (!isCreate && !createdIds.includes(id!) && !rows.some((row) => row.id === id))
      faults.push(`${method} ${path} (${status}) has no row`);
  }
  return faults;
}

/** Lists what the rows of a finished apply say, and the account does not bear out. */
export function rowsNotTrue(rows, evidence: Evidence, approved): string[] {
  const { atEnd, writes, edits } = evidence;
  return rows.flatMap((row) => {
    const faults: string[] = [];
    if (["delete", "replace"].includes(row.action) && atEnd.has(row.id))
      faults.push(`${row.name}: ${row.id} still exists`);
    if (row.action === "delete") return faults;
    const isNew = row.action !== "update";
    const id = isNew ? writes.find(({ before, after }) => !before && after!.resource === row.name)?.id : row.id;
    // If the console made the planned change first, the object is as the row says, although we did not write it.
    const states = [...writes, ...edits].flatMap((it) => (it.id === id && it.after ? it.after.facts : []));
    if (states.length === 0) return [...faults, `${row.name}: its ${row.action} did not happen`];
    const { from, to } = claimsOf(row, evidence);
    const untrue = [...new Set([...from.keys(), ...to.keys()])].filter(
      (key) =>
        to.get(key) === UNKNOWN || !states.some((facts) => isNewValue(to.get(key), facts.get(key), evidence, approved)),
    );
    return [...faults, ...untrue.map((key) => `${row.name}: ${key} never became ${to.get(key)}`)];
  });
}
