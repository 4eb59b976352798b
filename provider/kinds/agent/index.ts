import { agentCapabilities } from "../../access/tools/capabilities";
import type { Kind, Observed, PriorSpec } from "../kind";
import { crossFieldErrors } from "./cross-field";
import { type AgentSpec, definition } from "./definition";
import { memberKey } from "./entries";
import { node } from "./node";
import { normalizeAgent } from "./normalize";
import { readAgent } from "./reply";
import { create, update } from "./routes";
import { hasUnsupportedSettings } from "./unsupported";
import { warnings } from "./warnings";
import { parseAgent } from "./wire";

/** A session puts each skill in a folder of its name, so one of the two would hide the other or fail the session. */
const describeNameClash = (name: string, first: string, second: string): string =>
  `gives the agent two skills with the name "${name}": ${first} and ${second}. Change the name in one SKILL.md, or ` +
  "remove one of them from the agent.";

export const agent: Kind<AgentSpec> = {
  ...definition,
  noun: "agent",
  idPrefix: "agent_",
  inputs: {
    nameField: "name",
    normalize: normalizeAgent,
    crossFieldErrors,
    warnings: (spec, secret, args = spec, spell) => [...warnings(spec, secret, args, spell)],
  },
  remote: {
    listReturnsFullObjects: true,
    collection: () => "/agents",
    parse: (reply) => ({ spec: parseAgent(reply), hasUnsupportedSettings: hasUnsupportedSettings(readAgent(reply)) }),
    restoreWriteOnlyFields: restoreLatestPins,
    create,
    update,
  },
  node,
  concurrency: { by: "version", readsFirst: ({ dialect }) => dialect === "replace" },
  removal: { routes: ["archive", "delete"], revokes: true },
  references: [
    { path: "skills[].skillId", target: "Skill", versionKey: "version", describeNameClash },
    { path: "multiagent.agents[].id", target: "Agent", versionKey: "version" },
  ],
  access: { capabilities: agentCapabilities },
};

/** The service may show a `latest` pin as a number. It is still `latest` if nobody has written since we sent it. */
function restoreLatestPins({ spec, computed }: Observed<AgentSpec>, prior: PriorSpec<AgentSpec>): AgentSpec {
  const unchanged =
    prior.source === "state" ? prior.computed?.version === computed.version : prior.source !== "adopted";
  if (!unchanged || !spec.multiagent) return spec;
  const latest = prior.spec.multiagent?.agents?.filter(
    (member) => member.type === "agent" && member.version === "latest",
  );
  const agents = spec.multiagent.agents.map(
    (live) => latest?.find((ours) => memberKey(ours) === memberKey(live)) ?? live,
  );
  return { ...spec, multiagent: { type: "coordinator", agents } };
}
