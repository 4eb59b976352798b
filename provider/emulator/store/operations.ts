import type { EmulatorSettings, WireObject } from "../types";
import { ApiError, conflict, notFound } from "./errors";
import { legacyId, newId, timestamp } from "./ids";
import { type Base, type Context, filterTests, type Kind, type Stored } from "./kind";
import { type Page, paginate, type Query } from "./paging";
import { anyText, isObject, parse } from "./validation";

const secretKeys = [
  ...["token", "secret_value", "access_token", "refresh_token", "client_secret"],
  ...["authorization_token", "password"],
];

const unsupported = (kind: Kind, verb: string): ApiError =>
  new ApiError(405, `The API has no route to ${verb} ${kind.collection}.`);

/** Copies a value deeply, with every object's keys in alphabetical order, as the service returns them. */
function sortedCopy(value: unknown, omitted: string[] = []): unknown {
  if (Array.isArray(value)) return value.map((entry) => sortedCopy(entry, omitted));
  if (!isObject(value)) return value;
  // Listings spend most of their time here, and `Object.fromEntries` is far slower than this loop.
  let copy: Record<string, unknown> = {};
  for (const key of Object.keys(value).sort()) {
    if (value[key] === undefined || omitted.includes(key)) continue;
    const entry = sortedCopy(value[key], omitted);
    // Assigning to `__proto__` would set the prototype instead.
    if (key === "__proto__") copy = { ...copy, [key]: entry };
    else copy[key] = entry;
  }
  return copy;
}

/** The object as a reply shows it. */
export function show<T extends Stored>(kind: Kind<T>, item: T, settings: EmulatorSettings): WireObject {
  const shown = sortedCopy({ ...item, ...kind.view?.(item, settings), hidden: undefined }) as WireObject;
  if (kind.secretsIn) shown[kind.secretsIn] = sortedCopy(shown[kind.secretsIn], secretKeys);
  return shown;
}

/** Returns the id of the parent that an object is written under. It must exist and must not be archived. */
export function requireLiveParent({ parent }: Kind, parentId: string | undefined, { account }: Context): string {
  const { id, archived_at } = account.require(parent!.kind, parse(anyText, parentId, parent!.field));
  if (archived_at) throw conflict(`${parent!.kind.label} '${id}' is archived.`);
  return id;
}

/** The id of the parent that a nested route names. That parent must exist. */
const routeParentId = ({ parent }: Kind, { account, parentId }: Context): string | undefined =>
  parent && parentId && account.require(parent.kind, parentId).id;

export function read<T extends Stored>(kind: Kind<T>, id: string, context: Context): T {
  const parentId = routeParentId(kind, context);
  const item = context.account.require(kind, id);
  if (parentId && Reflect.get(item, kind.parent!.field) !== parentId) throw notFound(kind.label, id);
  return item;
}

export function list(kind: Kind, query: Query, context: Context, metadata: object = {}): Page<Stored> {
  const indexKey = routeParentId(kind, context) ?? kind.indexedFilters?.map((name) => query[name]).find(Boolean);
  const tests = filterTests(kind.filters ?? {}, query, context.settings);
  for (const [key, value] of Object.entries(metadata)) tests.push((item) => item.metadata?.[key] === value);
  if (query.include_archived !== "true") tests.push((item) => !item.archived_at);
  const { listById, ignoreBeforeId } = context.settings;
  const byAge = context.account.all(kind, indexKey);
  const items = listById ? byAge.toSorted((a, b) => (a.id < b.id ? -1 : 1)) : byAge;
  return paginate(items, ignoreBeforeId ? { ...query, before_id: undefined } : query, {
    keyOf: ({ id }) => id,
    rank: listById ? (id) => id : undefined,
    matches: (item) => tests.every((test) => test(item)),
    capsLimit: kind.capsLimit,
    order: kind.takesOrder ? query.order : undefined,
  });
}

export function create<T extends Stored>(kind: Kind<T>, body: unknown, context: Context): T {
  if (!kind.create) throw unsupported(kind, "create");
  const now = timestamp();
  const id = context.settings.legacyIds ? legacyId(kind.prefix) : newId(kind.prefix);
  const base: Base = { id, type: kind.type, created_at: now, updated_at: now };
  if (kind.removal.includes("archive")) base.archived_at = null;
  return context.account.put(kind, kind.create(body, base, context));
}

/** Replaces an object with the result of `change`. An archived object is refused. */
export function modify<T extends Stored>(kind: Kind<T>, id: string, context: Context, change: (current: T) => T): T {
  const current = read(kind, id, context);
  if (current.archived_at) throw conflict(`${kind.label} '${id}' is archived.`);
  return context.account.put(kind, change({ ...current, updated_at: timestamp() }));
}

/** Drops the fields of a request that would clear a value, in a session's `agent` and in `metadata` too. */
function withoutClearing(body: unknown): unknown {
  if (!isObject(body)) return body;
  const clears = (value: unknown): boolean => value === null || value === "" || (Array.isArray(value) && !value.length);
  const kept = Object.entries(body).filter(([, value]) => !clears(value));
  return Object.fromEntries(
    kept.map(([key, value]) => [key, key === "agent" || key === "metadata" ? withoutClearing(value) : value]),
  );
}

export function update<T extends Stored>(kind: Kind<T>, id: string, body: unknown, context: Context): T {
  if (!kind.update) throw unsupported(kind, "update");
  const sent = context.settings.ignoreClearing && !context.isConsole ? withoutClearing(body) : body;
  return modify(kind, id, context, (current) => kind.update!(current, sent, context));
}

export function archive(kind: Kind, id: string, context: Context): Stored {
  if (!kind.removal.includes("archive")) throw unsupported(kind, "archive");
  const current = read(kind, id, context);
  if (current.archived_at) return current;
  return modify(kind, id, context, (next) => ({
    ...(kind.archive?.(next, context) ?? next),
    archived_at: next.updated_at,
  }));
}

export function remove(kind: Kind, id: string, context: Context): object {
  if (!kind.removal.includes("delete")) throw unsupported(kind, "delete");
  const item = read(kind, id, context);
  for (const other of context.account.kinds) other.guardDelete?.(kind, id, context);
  context.account.remove(kind, item);
  kind.afterDelete?.(item, context);
  return { id, type: `${kind.type}_deleted` };
}
