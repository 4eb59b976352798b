import { UserError } from "../core/errors";
import { isObject, type JsonObject } from "../core/json";
import * as read from "../core/readers";
import { secretTextsIn } from "../core/secret-texts";
import { refusedCredentialRemedy, tokenSourceFor } from "./auth";
import { ApiError } from "./errors";
import type { Service } from "./explain";
import type { Outgoing, Part } from "./pool";
import { MAX_BODY_BYTES, MAX_BODY_MB } from "./request";
import { type Credential, fingerprintOf, type Settings } from "./settings";
import { type TokenSource, Transport, type TransportOptions } from "./transport";

export type { JsonObject, Part };
export type Query = Record<string, string | number | boolean | undefined>;

export interface ApiRequest extends Pick<Outgoing, "method" | "binary"> {
  /** The path below the base URL. Build it with the `path` template if it contains an id. */
  path: string;
  query?: Query;
  /** Sent as JSON. */
  body?: unknown;
  /** Sent as multipart, in place of `body`. */
  form?: Part[];
  /** `x-qoder-beta` values, besides the configured ones. */
  beta?: string[];
  /** This does not make a write repeatable: only one route is known to honour the key. */
  idempotencyKey?: string;
  /** Marks a write that is safe to send again when it is not known whether it arrived. */
  repeatable?: boolean;
}

/** Reads the keys that all of Qoder's objects share. Each kind has a reader for its own. */
export const readApiObject = read.object({ id: read.text, created_at: read.text, metadata: read.record });

export type ApiObject = read.Result<typeof readApiObject>;

export interface Page {
  items: ApiObject[];
  hasMore: boolean;
}

export const PAGE_SIZE = 100;
const MAX_PAGES = 1000;

/** Qoder's API for one address and credential. Its requests share connections, a token and a rate limiter. */
export class QoderClient {
  private readonly transport: Transport;
  private readonly tokens?: TokenSource;
  private knownFingerprint?: string;
  /** The secret fields of the operations that are under way. */
  private readonly secretFields = new Set<JsonObject[]>();

  constructor(
    readonly settings: Settings,
    options?: TransportOptions | Transport,
  ) {
    this.transport = options instanceof Transport ? options : new Transport(settings.timeoutSeconds, options);
    this.tokens = settings.credential && tokenSourceFor(settings.credential, this.transport);
  }

  fingerprint(): string {
    return (this.knownFingerprint ??= fingerprintOf(this.settings));
  }

  /**
   * Gives a client for Forward, Qoder's second API, on this one's connections. There is none if the base URL does not end
   * in `/cloud`, since Forward's address then does not follow from it.
   */
  forward(): QoderClient | undefined {
    const { baseUrl, credential } = this.settings;
    if (!baseUrl.endsWith("/cloud")) return undefined;
    const scoped = credential?.kind === "serviceAccount" ? { ...credential, scope: "forward.access" } : credential;
    const settings = { ...this.settings, baseUrl: baseUrl.replace(/cloud$/, "forward"), credential: scoped };
    return new QoderClient({ ...settings, betaHeaders: [] }, this.transport);
  }

  /** Exchanges a service account's key now. Unlike a request's error, this one has the status of the exchange. */
  async authenticate(): Promise<void> {
    await this.tokens?.token();
  }

  /** Runs `work`. Meanwhile the values of these fields are masked wherever the service repeats them in an error. */
  async masking<T>(secretFields: JsonObject[], work: () => T | Promise<T>): Promise<T> {
    this.secretFields.add(secretFields);
    try {
      return await work();
    } finally {
      this.secretFields.delete(secretFields);
    }
  }

  /** Reads a route that answers with bytes. */
  async download(path: string): Promise<Uint8Array> {
    return (await this.request({ method: "GET", path, binary: true })).bytes as Uint8Array;
  }

  async request(request: ApiRequest): Promise<JsonObject> {
    const { baseUrl, betaHeaders, credential, dialect } = this.settings;
    if (!credential) {
      throw new UserError(
        "No Qoder credential is set. Set QODER_ACCESS_TOKEN, or run `pulumi config set --secret qoder:token`. " +
          "For a service account, set QODER_SA_KEY or qoder:serviceAccountKey.",
      );
    }
    const { method, path, query = {}, form, binary, idempotencyKey, repeatable } = request;
    const url = new URL(baseUrl + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const beta = [...new Set([...(request.beta ?? []), ...betaHeaders])].join(",");
    return this.transport.send({
      service: qoderService(credential, dialect, request),
      tokens: this.tokens,
      method,
      url,
      headers: { ...(beta && { "x-qoder-beta": beta }), ...(idempotencyKey && { "idempotency-key": idempotencyKey }) },
      body: form ?? jsonBody(request),
      binary,
      repeatable,
      secrets: () => secretTextsIn([...this.secretFields]),
    });
  }

  /** Yields the pages of a listing. An incomplete listing throws, since its missing items would look deleted. */
  async *pages(path: string, query: Query = {}, maxPages = MAX_PAGES): AsyncGenerator<Page> {
    const incomplete = (reason: string) =>
      new ApiError(`The listing GET ${path} cannot be read to its end: ${reason}. Check qoder:baseUrl, and run again.`);
    const followed = new Set<string>();
    let cursor: Query | undefined;
    for (;;) {
      const reply = await this.request({ method: "GET", path, query: { limit: PAGE_SIZE, ...query, ...cursor } });
      const items = reply.data;
      if (!Array.isArray(items) || !items.every(isObject)) throw incomplete('a reply has no "data" array of objects');
      const hasMore = Boolean(reply.has_more ?? reply.next_page);
      yield { items: items.map((item) => readApiObject(item)), hasMore };
      if (!hasMore) return;

      cursor = cursorAfter(reply);
      if (!cursor) throw incomplete("a page says that there is more, but gives no cursor");
      const position = JSON.stringify(cursor);
      if (followed.has(position)) throw incomplete("a cursor came up twice");
      if (followed.add(position).size >= maxPages) throw incomplete(`it has more than ${maxPages} pages`);
    }
  }

  async list(path: string, query?: Query): Promise<ApiObject[]> {
    const all: ApiObject[] = [];
    for await (const { items } of this.pages(path, query)) all.push(...items);
    return all;
  }

  /** Waits briefly, with jitter, for a caller's own retry loop: about 50 ms before attempt 1, and never much over 2 s. */
  pause(attempt: number): Promise<void> {
    return this.transport.pause(attempt);
  }

  /** Drops the connections. A process that is about to exit need not call it. */
  close(): Promise<void> {
    return this.transport.close();
  }
}

function qoderService(credential: Credential, dialect: Settings["dialect"], { body }: ApiRequest): Service {
  const other = dialect === "merge" ? "replace" : "merge";
  const remedies: Service["remedies"] = {
    401: refusedCredentialRemedy(credential),
    403: `Check that the credential in ${credential.source} has permission for this, and that no proxy blocks it.`,
    405: `qoder:dialect is "${dialect}". If this service updates agents the other way, set it to "${other}".`,
  };
  // A 409 to a write that sends a name, and no version that could be stale, most likely means that the name is taken.
  if (isObject(body) && body.name !== undefined && body.version === undefined) {
    remedies[409] =
      "If another object has this name, choose another name, archive that object, " +
      "or take it over by giving its id as adoptId of a new resource.";
  }
  return { name: "Qoder", addressKey: "qoder:baseUrl", remedies };
}

function jsonBody({ method, path, body }: ApiRequest): string | undefined {
  if (body === undefined) return undefined;
  const text = JSON.stringify(body);
  const bytes = Buffer.byteLength(text);
  if (bytes <= MAX_BODY_BYTES) return text;
  throw new UserError(
    `${method} ${path} was not sent: its body is ${bytes} bytes, and Qoder takes at most ${MAX_BODY_MB} MB. ` +
      "Shorten the longest texts and schemas.",
  );
}

/** Older replies have no `next_page`, and some newer ones no `last_id`. The service refuses two cursors at once. */
function cursorAfter({ next_page: page, last_id: lastId }: JsonObject): Query | undefined {
  const usable = (value: unknown): value is string | number =>
    typeof value === "number" || (typeof value === "string" && value !== "");
  if (usable(page)) return { page, after_id: undefined };
  return usable(lastId) ? { page: undefined, after_id: lastId } : undefined;
}
