import { agentNodeOf } from "../../account/versions";
import { path } from "../../api/path";
import { withoutRefusedExtras } from "../../kinds/agent/carry";
import { rosterMembers } from "../../kinds/agent/entries";
import { betaHeaders } from "../../kinds/agent/routes";
import { agentExtras } from "../../kinds/agent/unsupported";
import { parseAgent } from "../../kinds/agent/wire";
import { sendCarrying } from "../../kinds/carry";
import { Graph } from "../../model/access";
import type { AgentNode } from "../../model/access/nodes";
import { UserError } from "../../model/errors";
import { asObject, asObjects, asText, asTexts, jsonEqual, type JsonObject, pick } from "../../model/json";
import { type Capabilities, compareCapabilities, isGain } from "../../model/permissions/capabilities";
import { converge, type Run } from "./converge";
import { type AgentEdit, rosterEdit, toolsEdit } from "./decide";
import { writableTool } from "./narrow";
import { nodeOfReply } from "./plan";

// An agent's own tools do not depend on its members, so a member that cannot be read does not hold this up.
export const narrowAgent = (run: Run, id: string): Promise<void> =>
  editAgent(run, id, (node, reply, accepted) => toolsEdit(new Graph([node]), node, reply, run.scope, accepted > 0));

export const moveMembers = (run: Run, id: string): Promise<void> =>
  editAgent(run, id, async (node, reply) => {
    const edit = rosterEdit(await run.inventory.graphOf(node), node, reply, run.scope);
    // The next run may yet narrow the member. A member that has left the roster would not come back.
    const waiting = edit.actions.find(({ pin, obstacle }) => obstacle === "still-grants" && run.abandoned.has(pin!.id));
    if (!waiting) return edit;
    throw new UserError(`Its roster was left as it is, since the member ${waiting.pin!.name} could not be narrowed.`);
  });

function editAgent(
  run: Run,
  id: string,
  decide: (node: AgentNode, reply: JsonObject, accepted: number) => AgentEdit | Promise<AgentEdit>,
): Promise<void> {
  const { versions } = run.inventory;
  return converge(run, async (accepted) => {
    const live = await versions.readNewest(id);
    if (!live || live.archived) return undefined;
    const [node, reply] = [agentNodeOf(live), live.reply!];
    const { fields, actions } = await decide(node, reply, accepted);
    const send = async (): Promise<void> => {
      const method = run.api.settings.dialect === "replace" ? "PUT" : "POST";
      const body = method === "PUT" ? { ...wholeAgent(reply), ...fields } : { ...fields };
      if (body.multiagent) body.multiagent = writableRoster(body, reply, versions.deleted);
      const route = { method, path: path`/agents/${id}` } as const;
      const written = await sendTools(run, route, body, (it) => ({ ...it, version: node.version }));
      warnOfSideEffects(run, node, { ...reply, ...body }, written);
    };
    return actions.length > 0 ? { actions, send } : undefined;
  });
}

/** Warns if the service did more or less than it was asked. The version that was read still has what was there. */
function warnOfSideEffects(run: Run, read: AgentNode, sent: JsonObject, written: JsonObject): void {
  const { version = 0, setup } = nodeOfReply(written);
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

/** The `replace` dialect erases what a write leaves out. */
const wholeAgent = (reply: JsonObject): JsonObject => ({
  ...agentExtras(reply),
  ...pick(reply, ["name", "model", "description", "mcp_servers", "skills", "multiagent", "metadata"]),
  instructions: asText(reply.system) || asText(reply.instructions),
  tools: asObjects(reply.tools).map(writableTool),
});

/** The service refuses a deleted member, and may show `self` as a pin on the version that this write supersedes. */
function writableRoster(body: JsonObject, reply: JsonObject, deleted: ReadonlySet<string>): JsonObject | null {
  const wasSelf = rosterMembers(reply).some(
    (it) => asObject(it).id === reply.id && asObject(it).version === reply.version,
  );
  const agents = rosterMembers(body)
    .filter((entry) => !deleted.has(asText(asObject(entry).id)))
    .map((entry) => (wasSelf && asObject(entry).id === reply.id ? { type: "self" } : entry));
  return agents.length > 0 ? { ...asObject(body.multiagent), agents } : null;
}

/** Sends the fields of an agent, or of a session's copy of one. `wrap` makes the request's body from them. */
export function sendTools(
  run: Run,
  route: { method: "POST" | "PUT"; path: string },
  fields: JsonObject,
  wrap: (fields: JsonObject) => JsonObject,
): Promise<JsonObject> {
  // A stack may have declared any of these as secret, so all are masked in errors.
  const texts = asTexts([fields.instructions, ...asObjects(fields.mcp_servers).map(({ url }) => url)]);
  return sendCarrying(
    (refused) => wrap(withoutRefusedExtras(fields, refused)),
    (body) => run.api.masking([{ texts }], () => run.api.request({ ...route, body, beta: betaHeaders(fields) })),
  );
}

/** Every write only narrows, so a gain means that the service dropped a restriction that it was sent. */
export function warnOfGains(run: Run, what: string, before: Capabilities, after: Capabilities): void {
  const gains = compareCapabilities(before, after).filter(isGain);
  if (gains.length === 0) return;
  const names = gains.map(({ name }) => name).join(", ");
  run.warnings.add(`Qoder dropped a restriction of the ${what}, which now has more of ${names}. Revoke that too.`);
}
