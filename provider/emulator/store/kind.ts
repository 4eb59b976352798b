import type { CollectionName, EmulatorSettings } from "../types";
import type { Account } from "./account";
import { invalid } from "./errors";
import type { Query } from "./paging";

/** The fields that the store gives every new object. */
export interface Base {
  id: string;
  type: string;
  created_at: string;
  updated_at?: string;
  archived_at?: string | null;
}

/** An object in its wire shape. A write replaces it, and never changes it in place. */
export interface Stored extends Base {
  metadata?: Record<string, string>;
  /** What the service keeps but leaves out of replies, such as history and uploaded bytes. */
  hidden?: unknown;
}

/** The caller, and the settings of the service that it calls. */
export interface Context {
  account: Account;
  settings: EmulatorSettings;
  /** The `x-qoder-beta` values that were sent. The console needs none. */
  betas?: string[];
  isConsole?: boolean;
  /** The parent that a nested route names, such as a credential's vault. */
  parentId?: string;
  /** The deployment whose run is creating a session. */
  deploymentId?: string;
}

/** Describes one kind of object. Its methods validate and compute; `operations.ts` stores the result. */
export interface Kind<T extends Stored = Stored> {
  collection: CollectionName;
  type: string;
  prefix: string;
  /** The kind's name in messages. */
  label: string;
  /** The routes that the API has for removing an object. */
  removal: ("archive" | "delete")[];
  /** The kind that this one is nested under, and the field with that object's id. Deleting a parent cascades. */
  parent?: { kind: Kind; field: string };
  /** Whether it is created from a multipart upload instead of JSON. */
  isUpload?: boolean;
  /** The field from which replies omit secrets. */
  secretsIn?: string;
  /** The query parameters of its list, other than `include_archived` and paging. */
  filters?: Record<string, Filter<T>>;
  /** The keys under which `Account.all` finds an object, besides its parent's id. They must never change. */
  indexKeys?(item: T): string[];
  /** The filters whose values are index keys, so that a list reads only the objects under that key. */
  indexedFilters?: string[];
  /** Whether its list takes the `order` parameter. */
  takesOrder?: boolean;
  /** The fields that only a read by id returns. */
  omittedFromLists?: string[];
  /** Whether a list's limit over 100 counts as 100, instead of being refused. */
  capsLimit?: boolean;
  /** Absent if only the service creates this kind. */
  create?(body: unknown, base: Base, context: Context): T;
  /** `current` already has its new `updated_at`. Absent if the API has no update route. */
  update?(current: T, body: unknown, context: Context): T;
  /** What archiving changes besides `archived_at`. */
  archive?(current: T, context: Context): T;
  /** Throws if the objects of this kind prevent deleting the given object, which may be of any kind. */
  guardDelete?(kind: Kind, id: string, context: Context): void;
  afterDelete?(item: T, context: Context): void;
  /** The fields that a reply adds or changes. */
  view?(item: T, settings: EmulatorSettings): object;
}

// The test is typed as a method, whose parameters are bivariant, so that a `Kind<Agent>` is a `Kind`.
export type Filter<T> = (value: string, settings: EmulatorSettings) => { test(item: T): boolean }["test"];

/** Returns a test for each filter that the query uses. */
export function filterTests<T>(
  filters: Record<string, Filter<T>>,
  query: Query,
  settings: EmulatorSettings,
): ((item: T) => boolean)[] {
  return Object.entries(filters).flatMap(([name, filter]) =>
    query[name] === undefined ? [] : filter(query[name], settings),
  );
}

export function timeFilter(compare: (time: number, bound: number) => boolean): Filter<{ created_at: string }> {
  return (value) => {
    const bound = Date.parse(value);
    if (Number.isNaN(bound)) throw invalid("Filters on 'created_at' must be RFC 3339 timestamps.");
    return (item) => compare(Date.parse(item.created_at), bound);
  };
}

export const createdAtFilters = {
  "created_at[gt]": timeFilter((time, bound) => time > bound),
  "created_at[gte]": timeFilter((time, bound) => time >= bound),
  "created_at[lt]": timeFilter((time, bound) => time < bound),
  "created_at[lte]": timeFilter((time, bound) => time <= bound),
};

/** A filter that takes several values, as `name=a,b` or `name[]=a&name[]=b`. A setting can disable either form. */
export function listFilter<T>(name: string, valueOf: (item: T) => string): Record<string, Filter<T>> {
  const spelled =
    (spelling: string): Filter<T> =>
    (values, { listFilterSpelling = spelling }) => {
      const wanted = values.split(",");
      return (item) => listFilterSpelling !== spelling || wanted.includes(valueOf(item));
    };
  return { [name]: spelled("comma"), [`${name}[]`]: spelled("brackets") };
}

export function requireBeta({ betas, isConsole }: Context, beta: string, subject: string): void {
  if (!isConsole && !betas?.includes(beta)) throw invalid(`${subject} require the 'x-qoder-beta: ${beta}' header.`);
}
