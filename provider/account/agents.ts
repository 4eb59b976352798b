// Finds the agents that a user names by id, name or version, and says what is wrong if there is none.
import type { QoderClient } from "../api/client";
import { agent } from "../kinds/agent";
import type { Observed } from "../kinds/kind";
import { UserError } from "../model/errors";
import { Account, withArchived } from "./account";

export async function listAgents(client: QoderClient): Promise<Observed[]> {
  return (await new Account(client).list(agent)).filter(({ archived }) => !archived);
}

const noSuchId = (id: string): UserError =>
  new UserError(`This account has no agent ${id}. Check the id, the credential and the region.`);

export async function readAgent(client: QoderClient, id: string): Promise<Observed> {
  // What was given instead of an id may be a token that was pasted in the wrong place.
  if (!id.startsWith(agent.idPrefix)) throw new UserError(`Name an agent by its id, which starts with "agent_".`);
  const found = await new Account(client).get(agent, { id, spec: {} });
  if (!found) throw noSuchId(id);
  return found;
}

/** Finds an agent by its id or its exact name. */
export async function findAgent(client: QoderClient, nameOrId: string): Promise<Observed> {
  const account = new Account(client);
  const mayBeId = nameOrId.startsWith(agent.idPrefix);
  const byId = mayBeId ? await account.get(agent, { id: nameOrId, spec: {} }) : undefined;
  const found = byId ?? agentNamed(await account.list(agent, withArchived(agent)), nameOrId);
  if (found) return found;
  // What was given may be a token that was pasted in the wrong place, so only an id is repeated.
  if (mayBeId) throw noSuchId(nameOrId);
  throw new UserError("No agent has that name. Check its spelling, the credential and the region.");
}

/**
 * Picks the one agent with this name, and throws if there are several. An archived agent counts only if no live one has
 * the name. `which` tells the name from others in the message.
 */
export function agentNamed(agents: Observed[], name: string, which = ""): Observed | undefined {
  const named = agents.filter(({ spec }) => spec.name === name);
  const live = named.filter(({ archived }) => !archived);
  const found = live.length > 0 ? live : named;
  if (found.length <= 1) return found[0];
  const listed = found.map(({ id, computed }) => `${id} (created ${computed.createdAt})`).join(", ");
  throw new UserError(`${found.length} agents have that name${which}: ${listed}. Give the id of one instead.`);
}

export async function readVersion(client: QoderClient, live: Observed, version: number): Promise<Observed> {
  const exists = version <= (live.computed.version ?? 0);
  const found = exists ? await new Account(client).get(agent, live, version) : undefined;
  if (found?.computed.version === version) return found;
  throw new UserError(`${live.id} has no version ${version}. \`pulumi-qoder history ${live.id}\` lists its versions.`);
}
