import type { EmulatorSettings, WireObject } from "../types";
import { ApiError, conflict, notFound } from "./errors";
import type { Base, Context, Kind, Stored } from "./kind";
import { type Page, pageOf, type Query } from "./paging";
import { newId, timestamp } from "./stamps";
import { isObject } from "./validation";

export const unsupported = (kind: Kind, verb: string): ApiError =>
  new ApiError(405, `The API has no route to ${verb} ${kind.collection}.`);

/** A deep copy with every object's keys in alphabetical order, as the service returns them. */
function sortKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return Object.fromEntries(keys.sort().map((key) => [key, sortKeys(value[key])]));
}

/** The object as a reply shows it. */
export function show<T extends Stored>(kind: Kind<T>, item: T, settings: EmulatorSettings): WireObject {
  return sortKeys({ ...item, ...kind.view?.(item, settings), hidden: undefined }) as WireObject;
}

/** The test for being under the parent that the request names, which has to exist. */
function inScope({ parent }: Kind, { account, parentId }: Context): (item: Stored) => boolean {
  if (!parent || parentId === undefined) return () => true;
  account.require(parent.kind, parentId);
  return (item) => Reflect.get(item, parent.field) === parentId;
}

export function read<T extends Stored>(kind: Kind<T>, id: string, context: Context): T {
  const belongs = inScope(kind, context);
  const item = context.account.require(kind, id);
  if (!belongs(item)) throw notFound(kind.label, id);
  return item;
}

export function list(kind: Kind, query: Query, context: Context, also?: (item: Stored) => boolean): Page<Stored> {
  const tests = [inScope(kind, context)];
  if (also) tests.push(also);
  if (query.include_archived !== "true") tests.push((item) => !item.archived_at);
  for (const [name, filter] of Object.entries(kind.filters ?? {})) {
    const value = query[name];
    if (value !== undefined) tests.push((item) => filter(item, value));
  }
  const matches = (item: Stored): boolean => tests.every((test) => test(item));
  return pageOf({ items: context.account.all(kind), keyOf: ({ id }) => id, matches, capsLimit: kind.capsLimit }, query);
}

export function create<T extends Stored>(kind: Kind<T>, body: unknown, context: Context): T {
  const now = timestamp();
  const base: Base = { id: newId(kind.prefix), type: kind.type, created_at: now, updated_at: now };
  if (kind.archivable) base.archived_at = null;
  return context.account.put(kind, kind.create(body, base, context));
}

/** Stores what `change` makes of a live object. */
export function modify<T extends Stored>(kind: Kind<T>, id: string, context: Context, change: (current: T) => T): T {
  const current = read(kind, id, context);
  if (current.archived_at) throw conflict(`${kind.label} '${id}' is archived.`);
  return context.account.put(kind, change({ ...current, updated_at: timestamp() }));
}

/** For a kind that has an `update`. */
export function update<T extends Stored>(kind: Kind<T>, id: string, body: unknown, context: Context): T {
  return modify(kind, id, context, (current) => kind.update!(current, body, context));
}

export function archive(kind: Kind, id: string, context: Context): Stored {
  if (!kind.archivable) throw unsupported(kind, "archive");
  const current = read(kind, id, context);
  if (current.archived_at) return current;
  const now = timestamp();
  return context.account.put(kind, { ...(kind.archive?.(current) ?? current), archived_at: now, updated_at: now });
}

export function remove(kind: Kind, id: string, context: Context): object {
  if (!kind.deleteReply) throw unsupported(kind, "delete");
  const item = read(kind, id, context);
  const dependents = kind.dependents?.(item, context.account);
  dependents?.items.forEach((dependent) => context.account.remove(dependents.kind, dependent));
  context.account.remove(kind, item);
  return { id, ...kind.deleteReply };
}
