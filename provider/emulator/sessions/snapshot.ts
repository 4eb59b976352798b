import { type Agent, agents, agentVersion } from "../kinds/agents";
import { defaultContextWindow } from "../kinds/models";
import { skills } from "../kinds/skills";
import type { Account } from "../store/account";
import type { EmulatorSettings, ModelAgent } from "../types";

/** The roster's agents at the versions that a session starts with. A member that has been deleted is left out. */
export function resolveMembers(coordinator: Agent, account: Account): Agent[] {
  return (coordinator.multiagent?.agents ?? []).flatMap((entry) => {
    if (entry.type !== "agent") return entry.type === "self" ? [coordinator] : [];
    const member = account.find(agents, entry.id);
    return member ? [agentVersion(member, entry.version === "latest" ? undefined : entry.version)] : [];
  });
}

/** The agent as a `model` function gets it. A skill that has been deleted has no files. */
export function modelAgent(agent: Agent, members: Agent[], account: Account): ModelAgent {
  const files = agent.skills.flatMap(({ skill_id, version }) => {
    const versions = account.find(skills, skill_id)?.hidden.versions ?? [];
    return versions.findLast((it) => [undefined, "latest", it.version].includes(version))?.files ?? [];
  });
  return {
    id: agent.id,
    name: agent.name,
    system: agent.system,
    tools: structuredClone(agent.tools),
    skillFiles: Object.fromEntries(files.map(({ path, bytes }) => [path, bytes.toString()])),
    members: members.map((member) => modelAgent(member, [], account)),
  };
}

/** A session shows an agent's settings, without its roster, metadata and times. */
function embed({ multiagent, metadata, hidden, created_at, updated_at, archived_at, ...settings }: Agent): object {
  const model = typeof settings.model === "string" ? { id: settings.model } : settings.model;
  const effective_context_window = model.context_window ?? defaultContextWindow(model.id);
  return { ...settings, model: { ...model, effective_context_window } };
}

/** The agent as a session's reply shows it. */
export function showSnapshot(agent: Agent, members: Agent[], { sessionRoster = "pins" }: EmulatorSettings): object {
  if (!agent.multiagent || sessionRoster === "absent") return embed(agent);
  const entries = agent.multiagent.agents.map((entry) => {
    const member =
      entry.type !== "advisor" && members.find(({ id }) => id === (entry.type === "self" ? agent : entry).id);
    if (!member) return entry;
    if (sessionRoster === "embedded") return embed(member);
    return entry.type === "self" ? entry : { ...entry, version: member.version };
  });
  return { ...embed(agent), multiagent: { ...agent.multiagent, agents: entries } };
}
