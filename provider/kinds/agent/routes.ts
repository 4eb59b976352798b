import type { QoderClient } from "../../api/client";
import { path } from "../../api/path";
import { asObjects, type JsonObject, withoutEmpty } from "../../model/json";
import { toolFamily } from "../../model/permissions/toolbox";
import { type Refused, sendCarrying } from "../carry";
import type { Observed, UpdateRequest } from "../kind";
import { changedFields } from "../wire";
import { carry, withoutRefusedExtras } from "./carry";
import type { AgentSpec } from "./definition";
import { agentExtras } from "./unsupported";
import { agentToWire } from "./wire";

/** Gives the beta headers that an agent's tools need. It reads a spec and a request body alike. */
export const betaHeaders = ({ tools }: JsonObject): string[] =>
  asObjects(tools).some(({ type }) => toolFamily(type) === "browser") ? ["browser-use-2026-07-14"] : [];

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
  const replaces = api.settings.dialect === "replace";
  const buildBody = (refused: Refused): JsonObject => {
    const reply = live.reply && withoutRefusedExtras(live.reply, refused);
    const whole = reply ? carry(agentToWire(request.next), reply) : agentToWire(request.next);
    const fields = replaces ? { ...agentExtras(reply ?? {}), ...inDialect(api, whole) } : changedFields(whole, request);
    return { ...fields, version: live.computed.version };
  };
  const route = { method: replaces ? "PUT" : "POST", path: path`/agents/${live.id}` } as const;
  return sendCarrying(buildBody, (body) => api.request({ ...route, body, beta: betaHeaders(request.next) }));
}
