import { Graph } from "../../access";
import type { AgentNode } from "../../access/nodes";
import { type Capabilities, compareCapabilities, isGain } from "../../access/tools/capabilities";
import { agentNodeOf } from "../../account/versions";
import { UserError } from "../../core/errors";
import { jsonEqual, type JsonObject, pick } from "../../core/json";
import { agent } from "../../kinds/agent";
import { withoutRefusedExtras } from "../../kinds/agent/carry";
import { membersOf, readAgent, type WireAgent } from "../../kinds/agent/reply";
import { writeAgent } from "../../kinds/agent/routes";
import { parseAgent } from "../../kinds/agent/wire";
import { parseObject } from "../../kinds/observe";
import { converge, type RevokeRun } from "./converge";
import { type AgentEdit, rosterEdit, toolsEdit } from "./decide";
import { writableTool } from "./narrow";

// An agent's own tools do not depend on its members, so a member that cannot be read does not stop this.
export const narrowAgent = (run: RevokeRun, id: string): Promise<void> =>
  editAgent(run, id, (node, reply, accepted) => toolsEdit(new Graph([node]), node, reply, run.scope, accepted > 0));

export const moveMembers = (run: RevokeRun, id: string): Promise<void> =>
  editAgent(run, id, async (node, reply) => {
    const edit = rosterEdit(await run.inventory.graphOf(node), node, reply, run.scope, run.inventory.versions.specAt);
    // The next run may yet narrow the member. A member that has left the roster would not come back.
    const waiting = edit.actions.find(({ pin, obstacle }) => obstacle === "still-grants" && run.abandoned.has(pin!.id));
    if (!waiting) return edit;
    throw new UserError(`Its roster was left as it is, since the member ${waiting.pin!.name} could not be narrowed.`);
  });

function editAgent(
  run: RevokeRun,
  id: string,
  decide: (node: AgentNode, reply: WireAgent, accepted: number) => AgentEdit | Promise<AgentEdit>,
): Promise<void> {
  const { versions } = run.inventory;
  return converge(run, async (accepted) => {
    const live = await versions.readNewest(id);
    if (!live || live.archived) return undefined;
    const [node, reply] = [agentNodeOf(live), readAgent(live.reply!)];
    const { fields, actions } = await decide(node, reply, accepted);
    const send = async (): Promise<void> => {
      const whole = { ...wholeAgent(reply), ...fields };
      if (whole.multiagent) whole.multiagent = writableRoster(readAgent(whole), reply, versions.deleted);
      const changes = pick(whole, Object.keys(fields));
      const written = await maskingTexts(run, whole, () =>
        writeAgent(run.api, live, (refused) => ({
          whole: withoutRefusedExtras(whole, refused),
          changes: withoutRefusedExtras(changes, refused),
        })),
      );
      const sent = run.api.settings.dialect === "replace" ? whole : changes;
      warnOfOtherChanges(run, node, { ...reply, ...sent }, written);
    };
    return actions.length > 0 ? { actions, send } : undefined;
  });
}

/** Warns if the service did more or less than it was asked. The version that was read still has what was there. */
function warnOfOtherChanges(run: RevokeRun, read: AgentNode, sent: JsonObject, written: JsonObject): void {
  const { version = 0, setup } = agentNodeOf(parseObject(agent, written));
  warnOfGains(run, `agent ${read.name}`, read.setup.capabilities, setup.capabilities);
  const remedy = `Compare with version ${version - 1}: pulumi-qoder history ${read.key}`;
  if (version > read.version! + 1) {
    run.warnings.add(`Qoder took a stale write to the agent ${read.name}, which may have undone an edit. ${remedy}`);
    return;
  }
  const [wanted, stored] = [parseAgent(sent), parseAgent(written)];
  const altered = (["description", "system", "skills", "multiagent"] as const).filter(
    (field) => !jsonEqual(wanted[field], stored[field]),
  );
  if (altered.length > 0) {
    run.warnings.add(`Qoder did not store ${altered.join(", ")} of the agent ${read.name} as asked. ${remedy}`);
  }
}

/** Gives the fields of a reply as they can be written back. */
const wholeAgent = (reply: WireAgent): JsonObject => ({
  ...pick(reply, ["name", "model", "description", "mcp_servers", "skills", "multiagent", "metadata"]),
  system: reply.system || reply.instructions || "",
  tools: (reply.tools ?? []).map(writableTool),
});

/** The service refuses a deleted member, and may show `self` as a pin on the version that this write supersedes. */
function writableRoster(body: WireAgent, reply: WireAgent, deleted: ReadonlySet<string>): JsonObject | null {
  const wasSelf = membersOf(reply).some((it) => it.id === reply.id && it.version === reply.version);
  const agents = membersOf(body)
    .filter((entry) => !deleted.has(entry.id ?? ""))
    .map((entry) => (wasSelf && entry.id === reply.id ? { type: "self" } : entry));
  return agents.length > 0 ? { ...body.multiagent, agents } : null;
}

/** A stack may have declared an agent's prompt or a server's URL as secret, so they are masked in the errors of `send`. */
export function maskingTexts(run: RevokeRun, fields: JsonObject, send: () => Promise<JsonObject>): Promise<JsonObject> {
  const { system, mcp_servers: servers = [] } = readAgent(fields);
  const texts = [system, ...servers.map(({ url }) => url)].filter((text) => text !== undefined);
  return run.api.masking([{ texts }], send);
}

/** Every write only narrows, so a gain means that the service dropped a restriction that it was sent. */
export function warnOfGains(run: RevokeRun, what: string, before: Capabilities, after: Capabilities): void {
  const gains = compareCapabilities(before, after).filter(isGain);
  if (gains.length === 0) return;
  const names = gains.map(({ name }) => name).join(", ");
  run.warnings.add(`Qoder dropped a restriction of the ${what}, which now has more of ${names}. Revoke that too.`);
}
