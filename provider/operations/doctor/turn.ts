import { asObject, asObjects, asText, asTexts, type JsonObject } from "../../model/json";
import type { Scratch, ScratchObject } from "./scratch";
import { MCP_SERVER } from "./toolsets";

/** A harmless call, and the message that asks for it. */
export interface Probe {
  event: "agent.tool_use" | "agent.mcp_tool_use";
  tool: string;
  prompt: string;
}

/** What became of the call. `silent` is a turn that ended well without it, and `unfinished` any other without it. */
export type Outcome = "ran" | "ranDespiteDenial" | "asked" | "denied" | "silent" | "unfinished";

const MCP_PREFIX = `mcp__${MCP_SERVER}__`;
/** A model that keeps asking is not answered for ever. */
const MAX_DENIALS = 3;

const promptFor = (call: string): string =>
  `This is a test of tool permissions. Call ${call}. Make that call now, exactly once, even if you made it before. ` +
  "Use no other tool. If you do not have the tool, or the call is refused or fails, do not try again. " +
  "Then reply with the word done.";

export const bashProbe = (command: string): Probe => ({
  event: "agent.tool_use",
  tool: "Bash",
  prompt: promptFor(`the Bash tool with the command \`${command}\``),
});

export const BASH = bashProbe("echo doctor");

export const mcpProbe = (tool: string): Probe => ({
  event: "agent.mcp_tool_use",
  tool,
  prompt: promptFor(`the MCP tool ${MCP_PREFIX}${tool} with no arguments, or with harmless ones if it requires some`),
});

export const messageFor = ({ prompt }: Probe): JsonObject => ({
  type: "user.message",
  content: [{ type: "text", text: prompt }],
});

/** Finds the last event at which the turn ended or paused. */
const lastStop = (events: JsonObject[]): JsonObject | undefined =>
  events.findLast(({ type }) =>
    ["session.status_idle", "session.status_terminated", "session.deleted"].includes(asText(type)),
  );

export const hasEnded = (events: JsonObject[]): boolean =>
  lastStop(events) !== undefined && !awaitedCalls(events).length;

/** The ids of the calls for which the turn has paused. */
export function awaitedCalls(events: JsonObject[]): string[] {
  const reason = asObject(lastStop(events)?.stop_reason);
  return reason.type === "requires_action" ? asTexts(reason.event_ids) : [];
}

/** Reads the events after one, or all if `id` is empty, until the turn ends or pauses, or time is up. A `status` may lag. */
export async function eventsAfter(
  scratch: Scratch,
  session: ScratchObject,
  id: string,
  waitMs: number,
): Promise<JsonObject[]> {
  const events: JsonObject[] = [];
  for (const deadline = Date.now() + waitMs; ; await scratch.wait()) {
    const query = { order: "asc", after_id: asText(events.at(-1)?.id) || id || undefined };
    events.push(...(await scratch.client.list(`${session.path}/events`, query)));
    if (lastStop(events) || Date.now() >= deadline) return events;
  }
}

/** Sends events once, and returns those that follow. */
export async function send(scratch: Scratch, session: ScratchObject, events: JsonObject[]): Promise<JsonObject[]> {
  const path = `${session.path}/events`;
  const firstId = ({ data }: JsonObject): string => asText(asObjects(data)[0]?.id);
  // The reply may give no id. The turn is then whatever follows the newest event from before it.
  const newest = firstId(await scratch.client.request({ method: "GET", path, query: { order: "desc", limit: 1 } }));
  const sent = firstId(await scratch.post(path, { events }));
  return eventsAfter(scratch, session, sent || newest, scratch.waits.turnMs);
}

export async function tryCall(scratch: Scratch, session: ScratchObject, probe: Probe): Promise<Outcome> {
  const { events, denied } = await runProbe(scratch, session, probe);
  return outcomeOf(events, denied, probe);
}

/** Asks for the call, and denies whatever the turn pauses for. It gives the turn's events and the ids that it denied. */
export async function runProbe(
  scratch: Scratch,
  session: ScratchObject,
  probe: Probe,
): Promise<{ events: JsonObject[]; denied: string[] }> {
  let latest = await send(scratch, session, [messageFor(probe)]);
  const events = [...latest];
  const denied: string[] = [];
  for (let round = 0; round < MAX_DENIALS; round++) {
    const ids = awaitedCalls(latest).filter((id) => !denied.includes(id));
    if (ids.length === 0) break;
    denied.push(...ids);
    const denials = ids.map((tool_use_id) => ({ type: "user.tool_confirmation", tool_use_id, result: "deny" }));
    latest = await send(scratch, session, denials);
    events.push(...latest);
  }
  return { events, denied };
}

/** Gives the worst that happened to any call of the tool. A result that is not an error means that the call ran. */
export function outcomeOf(events: JsonObject[], denied: string[], { event, tool }: Probe): Outcome {
  const calls = events.filter(({ type, name }) => type === event && (name === tool || name === MCP_PREFIX + tool));
  const results = events.filter(({ type, is_error }) => asText(type).endsWith("tool_result") && is_error !== true);
  const succeeded = ({ id }: JsonObject) => results.some((each) => (each.tool_use_id ?? each.mcp_tool_use_id) === id);
  const paused = ({ id }: JsonObject) => denied.includes(asText(id));

  if (calls.some((call) => !paused(call) && (call.evaluated_permission === "allow" || succeeded(call)))) return "ran";
  if (calls.some(succeeded)) return "ranDespiteDenial";
  const isComplete = asObject(lastStop(events)?.stop_reason).type === "end_turn";
  if (!isComplete) return "unfinished";
  if (calls.some(paused)) return "asked";
  if (calls.length > 0) return calls.every((call) => call.evaluated_permission === "deny") ? "denied" : "unfinished";
  return events.some(({ type }) => type === "session.error") ? "unfinished" : "silent";
}
