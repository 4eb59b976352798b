// Gathers what a test runs: an agent, its roster and its skills, from declarations or from the account.

import { Account } from "../../account/account";
import type { QoderClient } from "../../api/client";
import { UserError } from "../../core/errors";
import { printable } from "../../core/text";
import { agent } from "../../kinds/agent";
import type { AgentSpec } from "../../kinds/agent/definition";
import { withOwnPins } from "../../kinds/agent/wire";
import type { Content } from "../../kinds/content";
import type { Observed } from "../../kinds/kind";

/** The agents and skills that files declare, by the placeholder ids with which their specs name each other. */
export interface Declared {
  agents: ReadonlyMap<string, AgentSpec>;
  skills: ReadonlyMap<string, Content>;
}

export interface Team {
  lead: AgentSpec;
  /** By the id in the lead's roster. Only the lead can delegate, so these have no rosters. */
  members: Map<string, AgentSpec>;
  /** The skills that must be uploaded, by the id in the specs. Any other is used as the account has it. */
  skills: Declared["skills"];
}

export const liveSpec = ({ spec, reply = {} }: Observed): AgentSpec => withOwnPins(spec, reply);

/** A live member is read so that it can be copied too, since the original would run its tools unasked. */
export async function readTeam(api: QoderClient, lead: AgentSpec, declared?: Declared): Promise<Team> {
  const account = new Account(api);
  const read = async (id: string, version?: number | "latest"): Promise<AgentSpec> => {
    const live = await account.get(agent, { id, spec: {} }, version === "latest" ? undefined : version);
    if (live) return live.spec;
    throw new UserError(printable(`The roster of ${lead.name} has ${id}, which the account does not have. Remove it.`));
  };
  const entries = (lead.multiagent?.agents ?? []).flatMap((entry) => (entry.type === "agent" ? [entry] : []));
  const members = await Promise.all(
    entries.map(async ({ id, version }) => {
      const spec = declared?.agents.get(id) ?? (await read(id, version));
      return [id, { ...spec, multiagent: undefined }] as const;
    }),
  );
  return { lead, members: new Map(members), skills: declared?.skills ?? new Map() };
}

export const agentsOf = ({ lead, members }: Team): AgentSpec[] => [lead, ...members.values()];
