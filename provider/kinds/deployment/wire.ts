import type { JsonObject } from "../../core/json";
import * as read from "../../core/readers";
import type { Parsed } from "../kind";
import { toCamel, toSnake, type Wire } from "../wire";
import type { DeploymentSpec, Mount, RepositoryToken } from "./definition";
import { normalizeFields } from "./normalize";

const readMount = read.object({
  type: read.text,
  file_id: read.text,
  memory_store_id: read.text,
  url: read.text,
  instructions: read.text,
});

/** Reads a deployment's reply, or the same keys of a session's. */
export const readDeployment = read.object({
  name: read.text,
  agent: read.object({ id: read.text }),
  environment_id: read.text,
  tunnel_id: read.text,
  vault_ids: read.texts,
  resources: read.list(readMount),
  initial_events: read.list(read.record),
  schedule: read.object({ timezone: read.text, upcoming_runs_at: read.texts }),
  paused_reason: read.object({ type: read.text }),
});

export function fromWire(reply: JsonObject): Parsed<DeploymentSpec> {
  return normalizeFields({
    ...(toCamel(readDeployment(reply)) as JsonObject),
    environmentVariables: parseVariables(reply.environment_variables),
    paused: reply.status === "paused",
  });
}

function parseVariables(value: unknown): unknown {
  if (typeof value !== "string") return value;
  const pairs = value.split(/[;\n]/).flatMap((pair) => {
    const [, name, text] = /^\s*([^=\s]+)=(.*)$/s.exec(pair) ?? [];
    return name ? [[name, text] as const] : [];
  });
  return Object.fromEntries(pairs);
}

export function mountsWithTokens(spec: DeploymentSpec): (Mount & Partial<RepositoryToken>)[] {
  const { resources = [], repositoryTokens = [] } = spec;
  return resources.map((mount) => ({ ...mount, ...repositoryTokens.find(({ url }) => url === mount.url) }));
}

/** `paused` has routes of its own, and the tokens go inside `resources`. */
export function toWire(spec: DeploymentSpec): Wire<Omit<DeploymentSpec, "paused" | "repositoryTokens">> {
  const variables = Object.entries(spec.environmentVariables ?? {}).map(([name, text]) => `${name}=${text}`);
  return {
    name: spec.name,
    description: spec.description ?? "",
    // Whether a bare id follows later versions is not known, so the version is always sent.
    agent: { type: "agent", ...spec.agent },
    environment_id: spec.environmentId,
    initial_events: toSnake(spec.initialEvents),
    schedule: spec.schedule ?? null,
    resources: toSnake(mountsWithTokens(spec)),
    vault_ids: spec.vaultIds ?? [],
    tunnel_id: spec.tunnelId ?? null,
    environment_variables: variables.join("\n") || null,
    budget: toSnake(spec.budget ?? null),
  };
}
