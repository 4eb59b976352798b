import type { QoderClient } from "../api/client";
import { UserError } from "../core/errors";
import { agent } from "../kinds/agent";
import type { Observed } from "../kinds/kind";
import { Account } from "./account";

export async function listAgents(client: QoderClient): Promise<Observed[]> {
  return (await new Account(client).list(agent)).filter(({ archived }) => !archived);
}

export async function readVersion(client: QoderClient, live: Observed, version: number): Promise<Observed> {
  const exists = version <= (live.computed.version ?? 0);
  const found = exists ? await new Account(client).get(agent, live, version) : undefined;
  if (found?.computed.version === version) return found;
  throw new UserError(`${live.id} has no version ${version}. \`pulumi-qoder history ${live.id}\` lists its versions.`);
}
