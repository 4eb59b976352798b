import { DECLARED } from "../../access/tools/toolset";
import { type ApiObject, type QoderClient, readApiObject } from "../../api/client";
import { ApiError } from "../../api/errors";
import { type JsonObject, omit, withoutEmpty } from "../../core/json";
import { memo } from "../../core/memo";
import { camelCase } from "../../core/text";
import { agent } from "../../kinds/agent";
import type { AgentSpec } from "../../kinds/agent/definition";
import { readAgent } from "../../kinds/agent/reply";
import { update } from "../../kinds/agent/routes";
import { agentFromWire } from "../../kinds/agent/wire";
import { parseObject } from "../../kinds/observe";
import { budgetOf, Scratch as SharedScratch, type ScratchObject } from "../scratch";
import type { Waits } from "../scratch/types";

export type { ScratchObject };

/** A scratch session refuses further messages once it has spent this many credits. */
export const BUDGET = budgetOf(2);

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

/** Adds the objects that only checks need to the scratch objects of every command. */
export class Scratch extends SharedScratch {
  private model?: Promise<string>;
  private readonly environments = new Map<NetworkType | undefined, Promise<ScratchObject>>();

  constructor(
    client: QoderClient,
    waits: Waits,
    readonly targets: Targets,
    signal?: AbortSignal,
  ) {
    super("doctor", client, waits, signal);
  }

  // An interrupt stops the next request and never one that is under way, whose reply may name a new object.

  async get(route: string): Promise<ApiObject> {
    this.signal?.throwIfAborted();
    return readApiObject(await this.client.request({ method: "GET", path: route }));
  }

  async post(route: string, body?: JsonObject): Promise<JsonObject> {
    this.signal?.throwIfAborted();
    return this.client.request({ method: "POST", path: route, body });
  }

  async agent(fields: JsonObject = {}, idempotencyKey?: string): Promise<ScratchObject> {
    const model = await (this.model ??= this.client.list("/models").then(cheapestModel));
    return this.createAgent({ name: this.name(), model, ...fields }, idempotencyKey);
  }

  /** Updates an agent with the request that a deployment would send. `changes` is in the API's shape. */
  async updateAgent(made: ScratchObject, { version = made.reply.version, ...changes }: JsonObject): Promise<void> {
    this.signal?.throwIfAborted();
    const live = parseObject(agent, { ...made.reply, version });
    const { metadata: metadataPatch = {} } = readApiObject(changes);
    const metadata = withoutEmpty({ ...made.reply.metadata, ...metadataPatch });
    const wanted = { ...omit(made.reply, ["instructions"]), system: promptOf(made.reply), ...changes };
    const next = { ...agentFromWire(wanted, DECLARED), metadata } as AgentSpec;
    const changed = Object.keys(changes).map(camelCase) as (keyof AgentSpec)[];
    made.reply = readApiObject(await update(this.client, live, { next, changed, metadataPatch }));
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
  override environment(): Promise<ScratchObject> {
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

export function promptOf(agent: JsonObject): string {
  const { system, instructions = "" } = readAgent(agent);
  return system || instructions;
}

export const usableModels = (models: ApiObject[]): ApiObject[] =>
  models.filter(({ id, is_enabled }) => id && is_enabled !== false);

function cheapestModel(models: ApiObject[]): string {
  const price = ({ price_factor }: ApiObject) => (typeof price_factor === "number" ? price_factor : Number.MAX_VALUE);
  return usableModels(models).sort((a, b) => price(a) - price(b))[0]?.id ?? "";
}
