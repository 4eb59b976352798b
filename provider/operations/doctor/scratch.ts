import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ifFound } from "../../account/account";
import type { QoderClient } from "../../api/client";
import { ApiError } from "../../api/errors";
import { path } from "../../api/path";
import { agent } from "../../kinds/agent";
import type { AgentSpec } from "../../kinds/agent/definition";
import { inDialect, update } from "../../kinds/agent/routes";
import { agentFromWire } from "../../kinds/agent/wire";
import { parseObject } from "../../kinds/observe";
import { UserError } from "../../model/errors";
import { asObject, asText, type JsonObject, omit, withoutEmpty } from "../../model/json";
import { memo } from "../../model/memo";
import { DECLARED } from "../../model/permissions/toolset";
import { camelCase } from "../../model/text";

/** The metadata key of every scratch object. Its value is the id of the run that made it. */
export const SCRATCH_KEY = "pulumi.doctor";

/** A scratch session refuses further messages once it has spent this many credits. */
export const BUDGET = { type: "limit", max_credit_cost: "2.00" };

export const NETWORKING = { type: "limited", allowed_hosts: ["example.com"] };

export type NetworkType = "limited" | "allowed_hosts" | "unrestricted";

/** What the user names for the checks that reach beyond Qoder. A check runs only if its own values are given. */
export interface Targets {
  /** The URL of an MCP server. */
  mcp: string;
  /** A tool of that server that is harmless to call. */
  mcpTool: string;
  /** A host that no scratch environment lists. */
  unlistedHost: string;
}

export interface Waits {
  pollMs: number;
  /** How long a turn may take. The first turn of a session also starts its sandbox. */
  turnMs: number;
  /** How long a canceled turn may take to end. */
  cancelMs: number;
}

export interface ScratchObject {
  id: string;
  collection: string;
  path: string;
  /** The latest reply to a create or an update. */
  reply: JsonObject;
}

export const scratchObject = (collection: string, reply: JsonObject): ScratchObject => {
  const id = asText(reply.id);
  return { id, collection, path: collection + path`/${id}`, reply };
};

/** Makes the objects that checks work on. It marks and remembers each, so that `cleanUp` can end them all. */
export class Scratch {
  readonly runId = randomUUID().slice(0, 8);
  readonly objects = new Map<string, ScratchObject>();
  /** The collections in which a create may have taken effect without telling us the id. */
  readonly unsure = new Set<string>();
  private names = 0;
  private model?: Promise<string>;
  private readonly environments = new Map<NetworkType | undefined, Promise<ScratchObject>>();

  constructor(
    readonly client: QoderClient,
    readonly waits: Waits,
    readonly targets: Targets,
    private readonly signal?: AbortSignal,
  ) {}

  // An interrupt stops the next request and never one that is under way, whose reply may name a new object.

  async get(route: string): Promise<JsonObject> {
    this.signal?.throwIfAborted();
    return this.client.request({ method: "GET", path: route });
  }

  async post(route: string, body?: JsonObject): Promise<JsonObject> {
    this.signal?.throwIfAborted();
    return this.client.request({ method: "POST", path: route, body });
  }

  /** Gives undefined for a 404. It also works after an interrupt, for the cleanup. */
  find(route: string): Promise<JsonObject | undefined> {
    return ifFound(this.client.request({ method: "GET", path: route }));
  }

  wait(): Promise<void> {
    return sleep(this.waits.pollMs, undefined, { signal: this.signal });
  }

  name(): string {
    return `pulumi-qoder-doctor-${this.runId}-${++this.names}`;
  }

  isOurs(item: JsonObject): boolean {
    return asObject(item.metadata)[SCRATCH_KEY] === this.runId;
  }

  async create(collection: string, fields: JsonObject, idempotencyKey?: string): Promise<ScratchObject> {
    this.signal?.throwIfAborted();
    const body = { ...fields, metadata: { ...asObject(fields.metadata), [SCRATCH_KEY]: this.runId } };
    try {
      const reply = await this.client.request({ method: "POST", path: collection, body, idempotencyKey });
      if (!asText(reply.id)) throw new UserError(`The reply to POST ${collection} has no id. Check qoder:baseUrl.`);
      const made = scratchObject(collection, reply);
      this.objects.set(made.id, made);
      return made;
    } catch (error) {
      if (!(error instanceof ApiError) || error.ambiguous) this.unsure.add(collection);
      throw error;
    }
  }

  async agent(fields: JsonObject = {}, idempotencyKey?: string): Promise<ScratchObject> {
    const model = await (this.model ??= this.client.list("/models").then(cheapestModel));
    const body = withoutEmpty(inDialect(this.client, { name: this.name(), model, ...fields }));
    return this.create("/agents", body, idempotencyKey);
  }

  /** Updates an agent with the request that a deployment would send. `changes` is in the API's shape. */
  async updateAgent(made: ScratchObject, { version = made.reply.version, ...changes }: JsonObject): Promise<void> {
    this.signal?.throwIfAborted();
    const live = parseObject(agent, { ...made.reply, version });
    const metadataPatch = asObject(changes.metadata);
    const metadata = withoutEmpty({ ...asObject(made.reply.metadata), ...metadataPatch });
    const wanted = { ...omit(made.reply, ["instructions"]), system: promptOf(made.reply), ...changes };
    const next = { ...agentFromWire(wanted, DECLARED), metadata } as AgentSpec;
    const changed = Object.keys(changes).map(camelCase) as (keyof AgentSpec)[];
    made.reply = await update(this.client, live, { next, changed, metadataPatch });
  }

  /** Gives this run's one environment with such a network. They are shared, since a session blocks deletion for good. */
  environmentWith(type: NetworkType | undefined): Promise<ScratchObject> {
    const networking = {
      limited: { ...NETWORKING, allow_mcp_servers: true },
      allowed_hosts: { ...NETWORKING, type },
      unrestricted: { type },
    };
    const config = { type: "cloud", networking: type && networking[type] };
    return memo(this.environments, type, () => this.create("/environments", { name: this.name(), config }));
  }

  /** Gives the environment for a check that is not about networks. It sets no network if the service refuses one. */
  environment(): Promise<ScratchObject> {
    return this.environmentWith("limited").catch((error: unknown) => {
      if (error instanceof ApiError && error.status === 400) return this.environmentWith(undefined);
      throw error;
    });
  }

  /** Starts an idle session of a new agent with these fields. */
  async session(agentFields: JsonObject, network?: NetworkType): Promise<ScratchObject> {
    const environment_id = (await (network ? this.environmentWith(network) : this.environment())).id;
    const agent = (await this.agent(agentFields)).id;
    return this.create("/sessions", { title: this.name(), agent, environment_id, budget: BUDGET });
  }
}

export const promptOf = (agent: JsonObject): string => asText(agent.system) || asText(agent.instructions);

export const usableModels = (models: JsonObject[]): JsonObject[] =>
  models.filter(({ id, is_enabled }) => asText(id) && is_enabled !== false);

function cheapestModel(models: JsonObject[]): string {
  const price = ({ price_factor }: JsonObject) => (typeof price_factor === "number" ? price_factor : Number.MAX_VALUE);
  return asText(usableModels(models).sort((a, b) => price(a) - price(b))[0]?.id);
}
