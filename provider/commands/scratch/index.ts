// `doctor`, `run` and `test` work on temporary objects. This file makes and marks them, and `clean-up.ts` ends them.

import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { ifFound } from "../../account/account";
import { type ApiObject, type ApiRequest, type QoderClient, readApiObject } from "../../api/client";
import { ApiError } from "../../api/errors";
import { UserError } from "../../core/errors";
import { type JsonObject, withoutEmpty } from "../../core/json";
import { betaHeaders, inDialect } from "../../kinds/agent/routes";
import { SCRATCH_KEY, SCRATCH_LIFE_MS } from "../../kinds/observe";
import {
  emptyCleanup,
  endObject,
  endObjects,
  findLeftovers,
  findUnreported,
  type ScratchObject,
  scratchObject,
} from "./clean-up";
import type { Cleanup, Waits } from "./types";

export type { ScratchObject };

export const WAITS: Waits = { pollMs: 1500, turnMs: 300_000, cancelMs: 30_000, lostMs: 15_000 };

/** A run stops after this long, so that no other run can take its objects for leftovers. */
const MAX_RUN_MS = SCRATCH_LIFE_MS - 5 * 60_000;

/** Gives a signal that is aborted by any of `signals`, or when a run has lasted as long as it may. */
export function withinRunLimit(...signals: (AbortSignal | undefined)[]): AbortSignal {
  // `AbortSignal.any` lets the signal of `AbortSignal.timeout` be collected before it fires.
  const limit = new AbortController();
  setTimeout(() => limit.abort(new DOMException("The run took too long.", "TimeoutError")), MAX_RUN_MS).unref();
  const signal = AbortSignal.any([limit.signal, ...signals.filter((each) => each !== undefined)]);
  // Every case that is under way listens to it.
  setMaxListeners(0, signal);
  return signal;
}

/** Gives a session's `budget`. Qoder takes two decimals. */
export const budgetOf = (credits: number): JsonObject => ({
  type: "limit",
  max_credit_cost: Math.max(credits, 0.01).toFixed(2),
});

/** The objects of one run. It marks and remembers each, so that `cleanUp` can end them all. */
export class Scratch {
  readonly runId: string;
  private readonly objects = new Map<string, ScratchObject>();
  /** The collections in which a create may have taken effect without telling us the id. */
  private readonly unsure = new Set<string>();
  private readonly pending = new Set<Promise<unknown>>();
  private readonly ended = emptyCleanup();
  private names = 0;
  private sweep?: Promise<void>;
  private limited?: Promise<ScratchObject>;
  private unlimited?: Promise<ScratchObject>;

  constructor(
    command: "doctor" | "run" | "test",
    readonly client: QoderClient,
    readonly waits: Waits,
    readonly signal?: AbortSignal,
  ) {
    this.runId = `${command}-${randomUUID().slice(0, 8)}`;
  }

  get isEmpty(): boolean {
    return this.objects.size === 0;
  }

  /** Gives undefined for a 404. */
  find(route: string): Promise<JsonObject | undefined> {
    return ifFound(this.client.request({ method: "GET", path: route }));
  }

  /** Gives a name that no other object has. A copy's name starts with the original's, by which a prompt may refer to it. */
  name(original?: string): string {
    const own = `pulumi-qoder-${this.runId}-${++this.names}`;
    return original ? `${[...original].slice(0, 100).join("")}-${own}` : own;
  }

  isOurs(item: ApiObject): boolean {
    return item.metadata?.[SCRATCH_KEY] === this.runId;
  }

  create(
    collection: string,
    fields: JsonObject,
    headers: Pick<ApiRequest, "beta" | "idempotencyKey"> = {},
  ): Promise<ScratchObject> {
    return this.createWith(collection, (marker) => {
      const body = { ...fields, metadata: { ...readApiObject(fields).metadata, ...marker } };
      return this.client.request({ method: "POST", path: collection, body, ...headers });
    });
  }

  /** `fields` are in the API's shape, with the prompt under `system`. */
  createAgent(fields: JsonObject, idempotencyKey?: string): Promise<ScratchObject> {
    return this.create("/agents", withoutEmpty(inDialect(this.client, fields)), {
      idempotencyKey,
      beta: betaHeaders(fields),
    });
  }

  /** `send` makes the request, with this metadata. An interrupt never stops one under way, whose reply names the object. */
  async createWith(
    collection: string,
    send: (metadata: Record<string, string>) => Promise<JsonObject>,
  ): Promise<ScratchObject> {
    this.signal?.throwIfAborted();
    const sending = send({ [SCRATCH_KEY]: this.runId }).then((reply) =>
      this.remember(collection, readApiObject(reply)),
    );
    const settled = sending.catch((error: unknown) => {
      if (!(error instanceof ApiError) || error.ambiguous) this.unsure.add(collection);
    });
    this.pending.add(settled);
    return sending;
  }

  /** Gives this run's one environment, which mounts nothing. It sets no network if the service refuses one. */
  environment(): Promise<ScratchObject> {
    return this.limitedOr(() => (this.unlimited ??= this.createEnvironment()));
  }

  /** A session whose calls really run must have the limited network. `remedy` is a sentence for the error. */
  limitedEnvironment(remedy: string): Promise<ScratchObject> {
    return this.limitedOr(({ message }) => {
      throw new UserError(`Qoder refused a scratch environment with a limited network. ${remedy} (${message})`);
    });
  }

  private limitedOr(onRefusal: (error: ApiError) => Promise<ScratchObject>): Promise<ScratchObject> {
    this.limited ??= this.createEnvironment({ type: "limited", allow_mcp_servers: true });
    return this.limited.catch((error: unknown) => {
      if (error instanceof ApiError && error.status === 400) return onRefusal(error);
      throw error;
    });
  }

  private createEnvironment(networking?: JsonObject): Promise<ScratchObject> {
    return this.create("/environments", { name: this.name(), config: { type: "cloud", networking } });
  }

  /** Ends one object early. If that fails, `cleanUp` tries again. */
  async end(object: ScratchObject): Promise<void> {
    const state = await endObject(this, object).catch(() => undefined);
    if (state && this.objects.delete(object.id)) this.ended[state].push(object.id);
  }

  /** Ends every object of this run. It never throws, and an interrupt does not stop it. */
  async cleanUp(): Promise<Cleanup> {
    // One failed create does not stop those beside it.
    for (let count = 0; count < this.pending.size;) {
      count = this.pending.size;
      await Promise.all(this.pending);
    }
    const { found, unsearched } = await findUnreported(this, this.unsure);
    for (const object of found) this.objects.set(object.id, object);
    this.ended.left.push(...unsearched);
    await Promise.all([endObjects(this, [...this.objects.values()], this.ended), this.sweep]);
    return this.ended;
  }

  private remember(collection: string, reply: ApiObject): ScratchObject {
    const made = scratchObject(collection, reply, this.runId);
    if (!made.id) throw new UserError(`The reply to POST ${collection} has no id. Check qoder:baseUrl.`);
    // An older service adds a version to the skill of the same name, which the cleanup must not delete.
    if (collection === "/skills" && !this.isOurs(reply)) {
      throw new UserError(
        `Qoder answered the upload of a scratch skill with ${made.id}, which is not marked as one, so it was not ` +
          "removed. If that is your own skill, delete its newest version in Qoder's console.",
      );
    }
    this.objects.set(made.id, made);
    // The service's clock decides what is old, since this machine's may be wrong.
    this.sweep ??= this.removeLeftovers(Date.parse(reply.created_at ?? "") - SCRATCH_LIFE_MS);
    return made;
  }

  /** One that cannot be ended does not fail this run: `drift --account` and `audit` report it. */
  private async removeLeftovers(madeBefore: number): Promise<void> {
    if (Number.isNaN(madeBefore)) return;
    const result = emptyCleanup();
    await endObjects(this, await findLeftovers(this.client, madeBefore), result);
    this.ended.leftovers = [...result.deleted, ...result.archived];
  }
}
