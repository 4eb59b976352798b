import type { JsonObject } from "../../core/json";
import type { WireEvent } from "../../kinds/session/events";
import { Conversation, endOf, type Turn } from "../run/conversation";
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

/** No session of a check has a roster. */
export const converse = (scratch: Scratch, { id }: ScratchObject): Conversation =>
  new Conversation(scratch, id, { hasThreads: false });

/** Ends the check if the run was interrupted during the turn. */
export async function uninterrupted({ signal }: Scratch, running: Promise<Turn>): Promise<Turn> {
  const turn = await running;
  signal?.throwIfAborted();
  return turn;
}

export async function tryCall(scratch: Scratch, conversation: Conversation, probe: Probe): Promise<Outcome> {
  const { events, denied } = await runProbe(scratch, conversation, probe);
  return outcomeOf(events, denied, probe);
}

/** Asks for the call, and denies whatever the turn pauses for. */
export const runProbe = (scratch: Scratch, conversation: Conversation, { prompt }: Probe): Promise<Turn> =>
  uninterrupted(scratch, conversation.say(prompt, { answer: () => ({ allow: false }), maxDenials: MAX_DENIALS }));

/** Gives the worst that happened to any call of the tool. A result that is not an error means that the call ran. */
export function outcomeOf(events: WireEvent[], denied: string[], { event, tool }: Probe): Outcome {
  const calls = events.filter(({ type, name }) => type === event && (name === tool || name === MCP_PREFIX + tool));
  const results = events.filter(({ type, is_error }) => type?.endsWith("tool_result") && is_error !== true);
  const succeeded = ({ id }: WireEvent) => results.some((each) => (each.tool_use_id ?? each.mcp_tool_use_id) === id);
  const paused = ({ id = "" }: WireEvent) => denied.includes(id);

  if (calls.some((call) => !paused(call) && (call.evaluated_permission === "allow" || succeeded(call)))) return "ran";
  if (calls.some(succeeded)) return "ranDespiteDenial";
  if (endOf(events)?.ending !== "completed") return "unfinished";
  if (calls.some(paused)) return "asked";
  if (calls.length > 0) return calls.every((call) => call.evaluated_permission === "deny") ? "denied" : "unfinished";
  return events.some(({ type }) => type === "session.error") ? "unfinished" : "silent";
}
