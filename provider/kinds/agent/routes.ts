import { readTools, toolFamily } from "../../access/tools/toolbox";
import type { QoderClient } from "../../api/client";
import { path } from "../../api/request";
import { type JsonObject, withoutEmpty } from "../../core/json";
import { type Refused, sendCarrying } from "../carry";
import type { Observed, UpdateRequest } from "../kind";
import { changedFields } from "../wire";
import { carry, withoutRefusedExtras } from "./carry";
import type { AgentSpec } from "./definition";
import { agentExtras } from "./unsupported";
import { agentToWire } from "./wire";

/** Gives the beta headers that an agent's tools need. It reads a spec and a request body alike. */
export const betaHeaders = ({ tools }: JsonObject): string[] =>
  readTools(tools).some(({ type }) => toolFamily(type) === "browser") ? ["browser-use-2026-07-14"] : [];

/** The `replace` dialect calls the prompt `instructions`, and neither dialect may be sent both. */
export function inDialect(api: QoderClient, body: JsonObject): JsonObject {
  const { system, ...rest } = body;
  return api.settings.dialect === "replace" ? { ...rest, instructions: system } : body;
}

export function create(api: QoderClient, spec: AgentSpec, idempotencyKey: string): Promise<JsonObject> {
  const body = withoutEmpty(inDialect(api, agentToWire(spec)));
  return api.request({ method: "POST", path: "/agents", body, beta: betaHeaders(spec), idempotencyKey });
}

export function update(
  api: QoderClient,
  live: Observed<AgentSpec>,
  request: UpdateRequest<AgentSpec>,
): Promise<JsonObject> {
  return writeAgent(api, live, (refused) => {
    const wire = agentToWire(request.next);
    const whole = live.reply ? carry(wire, withoutRefusedExtras(live.reply, refused)) : wire;
    return { whole, changes: changedFields(whole, request) };
  });
}

/** An update of an agent in the API's shape, for either dialect. The prompt is under `system`. */
export interface AgentWrite {
  /** Every field that can be written, as it must be afterwards. The `replace` dialect erases any other. */
  whole: JsonObject;
  /** The fields that change, which is all that the `merge` dialect is sent. */
  changes: JsonObject;
}

/**
 * Sends an update on the version that was read. Every update of an agent goes through here: those of a deployment, of
 * `revoke` and of `doctor`. If the service refuses a key that was copied from its reply, `build` is asked again.
 */
export function writeAgent(
  api: QoderClient,
  { id, reply = {}, computed: { version } }: Pick<Observed, "id" | "reply" | "computed">,
  build: (refused: Refused) => AgentWrite,
): Promise<JsonObject> {
  const replaces = api.settings.dialect === "replace";
  let beta: string[] = [];
  const buildBody = (refused: Refused): JsonObject => {
    const { whole, changes } = build(refused);
    beta = betaHeaders(whole);
    const fields = replaces
      ? { ...withoutRefusedExtras(agentExtras(reply), refused), ...inDialect(api, whole) }
      : changes;
    return { ...fields, version };
  };
  const route = { method: replaces ? "PUT" : "POST", path: path`/agents/${id}` } as const;
  return sendCarrying(buildBody, (body) => api.request({ ...route, body, beta }));
}
