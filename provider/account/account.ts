import type { QoderClient, Query } from "../api/client";
import { ApiError } from "../api/errors";
import { path } from "../api/request";
import { UserError } from "../core/errors";
import { type JsonObject, pick } from "../core/json";
import { groupBy, memo } from "../core/memo";
import { kinds } from "../kinds";
import type { Kind, Observed } from "../kinds/kind";
import { parseObject, readMarker } from "../kinds/observe";
import { belongsToStack, markerOrigin } from "../state/ownership";
import { type AccountIdentity, expectedMarker, type PriorRecord, type StateHeader } from "../state/record";
import { type Interest, isOlder, Listing, newestFirst, SMALL_STACK } from "./listing";
import { mapInParallel } from "./parallel";
import { AgentVersions } from "./versions";

/** Names an object. `spec` has its parent's id, if any, and `computed` what the caller last saw of it. */
export type Address = Pick<Observed, "id" | "spec"> & Partial<Pick<Observed, "computed">>;

export interface GetManyOptions {
  parallel?: number;
  /** The results of `list` that the caller already has. Those kinds are not listed again. */
  listed?: Map<Kind, Observed[]>;
}

export const objectPath = (kind: Kind, { id, spec }: Address): string => kind.remote.collection(spec) + path`/${id}`;

/** Only the API's own 404 counts. One from a gateway or a proxy says nothing about the object. */
export const isNotFound = (error: unknown): boolean =>
  error instanceof ApiError && error.status === 404 && error.enveloped;

/** Gives the result of a read, or undefined if the API answers 404. */
export const ifFound = <T>(read: Promise<T>): Promise<T | undefined> =>
  read.catch((error: unknown) => {
    if (isNotFound(error)) return undefined;
    throw error;
  });

/** The query that makes a listing include archived objects, if the kind has any. */
export const withArchived = ({ removal }: Kind): Query =>
  removal.routes.includes("archive") ? { include_archived: true } : {};

/** Reads the objects of one account. Nothing here writes. */
export class Account {
  readonly agentVersions = new AgentVersions(this);
  private readonly listings = new Map<string, Listing>();
  private readonly knownOrigins = new Map<string, Promise<boolean>>();
  private readonly knownFingerprints = new Map<string, Promise<boolean>>();

  constructor(readonly api: QoderClient) {}

  identity(): AccountIdentity {
    return { address: this.api.settings.baseUrl, account: this.api.fingerprint() };
  }

  /** Reads an object by id, archived or not, at its latest version or the given one. */
  async getOrThrow(kind: Kind, at: Address, version?: number): Promise<Observed> {
    const reply = await this.api.request({ method: "GET", path: objectPath(kind, at), query: { version } });
    const live = parseObject(kind, reply);
    if (live.id === at.id) return live;
    throw new UserError(`Asked for ${at.id}, the service answered with another ${kind.noun}. Check qoder:baseUrl.`);
  }

  /** Gives undefined for a 404. Another account's ids answer 404 too, so see `confirmDeleted`. */
  get(kind: Kind, at: Address, version?: number): Promise<Observed | undefined> {
    return ifFound(this.getOrThrow(kind, at, version));
  }

  /**
   * Like `get`, for a caller that is asked for many objects of `stack`, a few at a time. The engine never says how many
   * are to come, so the first few are read by id, and after that it expects as many again.
   */
  async getBatched(kind: Kind, at: Address, stack: string): Promise<Observed | undefined> {
    if (!kind.remote.listReturnsFullObjects) return this.get(kind, at);
    const collection = kind.remote.collection(at.spec);
    const interest: Interest = (item) =>
      belongsToStack(readMarker(item), stack) ? "will" : readMarker(item) ? "no" : "may";
    const listing = memo(this.listings, collection, () => new Listing(this.api.pages(collection), interest));
    const reads = ++listing.asked;
    // If the listing fails, the read by id gives the error under this resource's name.
    const item = await listing.take(at.id, reads > SMALL_STACK ? reads : 0).catch(() => undefined);
    const listed = item && parseObject(kind, item);
    return listed && !listed.archived && !isOlder(listed, at.computed) ? listed : this.get(kind, at);
  }

  /** Reads many objects with few requests, and gives them by id. An id that the result lacks answered 404. */
  async getMany(
    wanted: (Address & { kind: Kind })[],
    { parallel, listed }: GetManyOptions = {},
  ): Promise<Map<string, Observed>> {
    const missing = new Map(wanted.map((at) => [at.id, at]));
    const found = new Map<string, Observed>();
    const accept = (live: Observed): void => {
      const at = missing.get(live.id);
      if (at && !isOlder(live, at.computed) && missing.delete(live.id)) found.set(live.id, live);
    };

    listed?.forEach((objects, kind) => kind.remote.listReturnsFullObjects && objects.forEach(accept));

    const toList = wanted.filter(({ kind }) => kind.remote.listReturnsFullObjects && !listed?.has(kind));
    const list = async ([collection, objects]: [string, typeof wanted]): Promise<void> => {
      const { kind } = objects[0]!;
      const ids = new Set(objects.map(({ id }) => id));
      // The listing of one parent is short, so it pays for as few as two objects.
      if (ids.size <= SMALL_STACK && !kind.remote.parent) return;
      const listing = new Listing(this.api.pages(collection), ({ id = "" }) => (ids.has(id) ? "will" : "no"));
      for (const id of ids) {
        const item = await listing.take(id, ids.size - listing.waiting).catch((error: unknown) => {
          // The parent may be gone, and the service may refuse a cursor whose object is gone. The reads by id decide.
          if (isNotFound(error) || (error instanceof ApiError && error.status === 400)) return undefined;
          throw error;
        });
        if (item) accept(parseObject(kind, item));
        ids.delete(id);
      }
    };
    await mapInParallel([...groupBy(toList, ({ kind, spec }) => kind.remote.collection(spec))], list, parallel);

    const read = async (at: Address & { kind: Kind }): Promise<void> => {
      const live = await this.get(at.kind, at);
      if (live) found.set(live.id, live);
    };
    await mapInParallel([...missing.values()], read, parallel);
    return found;
  }

  /** Lists a kind, newest first. If the kind has a parent, `inside` has the field with that parent's id. */
  async list(kind: Kind, query?: Query, inside: Address["spec"] = {}): Promise<Observed[]> {
    const replies = await this.api.list(kind.remote.collection(inside), query);
    // A reply need not name the parent in which it was listed.
    const parent = pick(inside, kind.remote.parent ? [kind.remote.parent.field] : []);
    const objects = replies.map((reply) => parseObject(kind, reply));
    // An object that moves while the listing is paged can come up twice.
    const unique = new Map(objects.map((live) => [live.id, { ...live, spec: { ...live.spec, ...parent } }]));
    return newestFirst([...unique.values()], ({ computed }) => computed.createdAt);
  }

  /** Call this after a 404. It throws unless this is provably the account in which the object was deployed. */
  async confirmDeleted(kind: Kind, { id, header }: Pick<PriorRecord, "id" | "header">): Promise<void> {
    if (header.account === this.api.fingerprint() || (await this.hasMarkerLike(kind, header))) return;
    throw new UserError(
      `${id} was not found, but this is not the credential or address that last saw it, and the account shows ` +
        "nothing else that this stack deployed with that provider. It may be in another account, so the state is kept. " +
        "Check the credential, qoder:region and qoder:baseUrl, or the arguments of its qoder.Provider. " +
        `If the ${kind.noun} was really deleted, run \`pulumi state delete\` with its URN.`,
    );
  }

  /** Whether this is provably the account in which an object was deployed. One found object settles it for the rest. */
  async isAccountOf(kind: Kind, prior: PriorRecord): Promise<boolean> {
    const { header } = prior;
    if (header.account === this.api.fingerprint()) return true;
    const exists = async (): Promise<boolean> => (await this.get(kind, prior)) !== undefined;
    return (
      (await memo(this.knownFingerprints, header.account, exists)) ||
      (await this.hasMarkerLike(kind, header)) ||
      exists()
    );
  }

  /** Whether the account has an object, archived or not, that the same provider of the same stack has marked. */
  private hasMarkerLike(firstKind: Kind, header: StateHeader): Promise<boolean> {
    const origin = markerOrigin(expectedMarker(header));
    const isOurs = (item: JsonObject): boolean => markerOrigin(readMarker(item) ?? "") === origin;
    return memo(this.knownOrigins, origin, async () => {
      for (const kind of new Set([firstKind, ...kinds])) {
        if (kind.remote.parent) continue;
        const pages = this.api.pages(kind.remote.collection({}), withArchived(kind));
        for await (const { items } of pages) if (items.some(isOurs)) return true;
      }
      return false;
    });
  }
}
