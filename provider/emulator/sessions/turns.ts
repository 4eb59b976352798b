import { z } from "zod";
import type { Agent } from "../kinds/agents";
import { reachesHost } from "../kinds/environments";
import { outcomeEvent, textBlocks } from "../kinds/session-fields";
import { parseMcpTool, toolAccess } from "../kinds/tool-access";
import { ApiError, conflict, invalid } from "../store/errors";
import { nonEmpty, parse } from "../store/validation";
import type { EmulatorSettings, ToolCall, WireObject } from "../types";
import type { Thread, Turn, ToolUse } from "./activity";
import { grade } from "./outcomes";
import { askModel, modelFailure, planCalls, type Step } from "./script";
import { isLive, type Session } from "./sessions";

const userEvent = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("user.message"), content: textBlocks }),
  outcomeEvent,
  z.strictObject({ type: z.literal("user.interrupt"), session_thread_id: nonEmpty().optional() }),
  z
    .strictObject({
      type: z.literal("user.tool_confirmation"),
      tool_use_id: nonEmpty(),
      result: z.enum(["allow", "deny"]),
      deny_message: z.string().optional(),
    })
    .refine(
      (sent) => sent.result === "deny" || sent.deny_message === undefined,
      "may have 'deny_message' with 'deny' only",
    ),
  z.strictObject({
    type: z.literal("user.custom_tool_result"),
    custom_tool_use_id: nonEmpty(),
    content: textBlocks.optional(),
    is_error: z.boolean().optional(),
  }),
]);
const sendRequest = z.strictObject({ events: z.array(userEvent).min(1) });

export const isCustom = ({ tool }: ToolCall): boolean => tool.startsWith("custom:");

type Block = { type: "text"; text: string };
const asBlocks = (text: string): Block[] => [{ type: "text", text }];

/** The copy of the agent whose tools apply in a thread. A patch can only reach the session's own agent. */
function enforcedAgent(session: Session, turn: Turn, thread: Thread, settings: EmulatorSettings): Agent {
  const own = settings.turnsObeyPatch ? session.agent : turn.agent;
  const isOwn = !thread.parent_thread_id || (settings.childThreadsObeyPatch && thread.agent.id === own.id);
  return isOwn ? own : thread.agent;
}

function emitUse(
  session: Session,
  turn: Turn,
  call: ToolCall,
  thread: Thread,
  settings: EmulatorSettings,
  input: object = { message: turn.message },
): ToolUse {
  const mcp = parseMcpTool(enforcedAgent(session, turn, thread, settings), call.tool);
  const evaluated_permission = call.outcome === "runs" ? "allow" : call.outcome === "asks" ? "ask" : "deny";
  const emit = (type: string, fields: object): ToolUse => ({
    call,
    thread,
    eventId: session.hidden.emit(type, fields, thread).id,
  });

  if (isCustom(call)) return emit("agent.custom_tool_use", { name: call.tool.slice("custom:".length), input });
  if (mcp) {
    const name = settings.prefixMcpEventNames ? `mcp__${mcp.server}__${mcp.name}` : mcp.name;
    return emit("agent.mcp_tool_use", { name, mcp_server_name: mcp.server, input, evaluated_permission });
  }
  const name = call.tool === "browser" ? "browser_navigate" : call.tool;
  return emit("agent.tool_use", { name, input, evaluated_permission });
}

/** A result repeats the message, except that Bash answers `curl -w 'FORMAT' URL` as the sandbox's network would. */
function outputOf({ hidden }: Session, { message }: Turn, { tool }: ToolCall, settings: EmulatorSettings): string {
  const [, format, host] = (tool === "Bash" && /\bcurl [^']*-w '([^']*)' https?:\/\/([\w.-]+)/.exec(message)) || [];
  if (format === undefined || host === undefined) return `Result for: ${message}`;
  return format.replace("%{http_code}", reachesHost(hidden.sandbox, host, settings) ? "200" : "000");
}

function emitResult(
  session: Session,
  turn: Turn,
  { call, thread, eventId }: ToolUse,
  settings: EmulatorSettings,
): void {
  const is_error = call.outcome !== "runs";
  const output = is_error ? "Permission denied." : outputOf(session, turn, call, settings);
  const content = asBlocks((turn.results[call.tool] = output));
  const kind = call.tool.startsWith("mcp:") ? "mcp_tool" : "tool";
  session.hidden.emit(`agent.${kind}_result`, { [`${kind}_use_id`]: eventId, is_error, content }, thread);
}

/** Makes one call, and returns it unless the model cannot see the tool or the member. */
function callTool(
  session: Session,
  turn: Turn,
  { tool, member, input }: Step,
  settings: EmulatorSettings,
): ToolUse | undefined {
  const activity = session.hidden;
  const delegate = activity.members.find(({ id, name }) => member === id || member === name);
  const thread = member === undefined ? activity.threads[0] : delegate && activity.childThread(delegate);
  const outcome = thread ? toolAccess(enforcedAgent(session, turn, thread, settings), tool, settings) : "hidden";
  const call: ToolCall = { tool, ...(member !== undefined && { member }), outcome };
  activity.calls.push(call);
  return thread && outcome !== "hidden" ? emitUse(session, turn, call, thread, settings, input) : undefined;
}

function emitReply({ hidden: activity }: Session, { script: { reply = "Done.", error } = {}, results }: Turn): void {
  const fail = (message: string): void =>
    void activity.emit("session.error", { error: { type: "api_error", message } });
  if (error !== undefined) return fail(error);
  try {
    activity.emit("agent.message", { content: asBlocks(typeof reply === "string" ? reply : reply(results)) });
  } catch (thrown) {
    fail(modelFailure(thrown));
  }
}

/** Makes the turn's remaining calls, until one needs an answer or the turn ends. */
export function advanceTurn(session: Session, settings: EmulatorSettings): void {
  const activity = session.hidden;
  const { turn } = activity;
  if (!turn || turn.waitingOn) throw conflict(`Session '${session.id}' has no running turn.`);
  if (turn.isCanceling) return activity.endTurn(() => "cancelled");
  for (let step; (step = turn.remaining.shift());) {
    const use = callTool(session, turn, step, settings);
    if (use?.call.outcome === "asks") {
      turn.waitingOn = use;
      return activity.becomeIdle({ type: "requires_action", event_ids: [use.eventId] });
    }
    if (use) emitResult(session, turn, use, settings);
  }
  if (turn.outcome) grade(session, turn.outcome, settings);
  emitReply(session, turn);
  activity.endTurn(() => (isBudgetSpent(session) && settings.spentBudgetStopReason) || "end_turn");
}

/** Starts a turn for these events, which are already in the session's list. */
export function startTurn(session: Session, events: WireObject[], settings: EmulatorSettings): void {
  const { agent, hidden: activity } = session;
  const outcome = events.findLast(({ type }) => type === "user.define_outcome");
  const blocks = events.flatMap(({ content, description }) => (content ?? asBlocks(description as string)) as Block[]);
  const message = blocks.map(({ text }) => text).join("\n");
  const script = askModel(() => activity.forModel(agent), message, settings);
  const remaining = script
    ? (script.calls ?? []).map((call) => (typeof call === "string" ? { tool: call } : call))
    : planCalls(message, [agent, ...activity.members], settings);
  const turn: Turn = (activity.turn = { message, agent, outcome, script, remaining, results: {} });
  activity.status = "running";
  activity.emit("agent.thinking");
  if (script?.credits !== undefined) activity.charge(script.credits);
  if (settings.holdTurns) return;
  if (!script?.durationMs) return advanceTurn(session, settings);
  const isWaiting = (): boolean => activity.turn === turn && !turn.waitingOn && !turn.isCanceling;
  setTimeout(() => isWaiting() && advanceTurn(session, settings), script.durationMs).unref();
}

function requireLive(session: Session): void {
  if (!isLive(session))
    throw conflict(`Session '${session.id}' is ${session.archived_at ? "archived" : "terminated"}.`);
}

/** Returns whether there was a turn to cancel. */
export function cancelTurn(session: Session, { cancelDelayMs }: EmulatorSettings): boolean {
  requireLive(session);
  const activity = session.hidden;
  const { turn } = activity;
  if (!turn) return false;
  turn.isCanceling = true;
  turn.waitingOn = undefined;
  const end = (): void => void (activity.turn === turn && activity.endTurn(() => "cancelled"));
  if (!cancelDelayMs) end();
  else if (cancelDelayMs !== Infinity) setTimeout(end, cancelDelayMs).unref();
  return true;
}

function isBudgetSpent({ budget, hidden }: Session): boolean {
  return !!budget && hidden.usage.total_credits >= Number(budget.max_credit_cost);
}

function checkReadyForMessage(session: Session): void {
  if (session.hidden.turn) {
    throw new ApiError(
      409,
      "Session is currently processing a turn. Wait for it or cancel it.",
      "invalid_request_error",
    );
  }
  if (isBudgetSpent(session)) throw invalid("The session's budget is spent.");
}

type Answer = Extract<z.infer<typeof userEvent>, { type: "user.tool_confirmation" | "user.custom_tool_result" }>;

function answerCall(session: Session, answer: Answer, settings: EmulatorSettings): WireObject {
  const { turn } = session.hidden;
  const use = turn?.waitingOn;
  const isConfirmation = answer.type === "user.tool_confirmation";
  const eventId = isConfirmation ? answer.tool_use_id : answer.custom_tool_use_id;
  if (!turn || use?.eventId !== eventId || isCustom(use.call) === isConfirmation) {
    throw invalid(`Event '${eventId}' is not waiting for a ${answer.type}.`);
  }
  const accepted = session.hidden.emit(answer.type, answer, use.thread);
  const access = toolAccess(enforcedAgent(session, turn, use.thread, settings), use.call.tool, settings);
  const isApproved = isConfirmation ? answer.result === "allow" || settings.ignoreDenial : !answer.is_error;
  use.call.outcome = isApproved && (access === "asks" || access === "runs") ? "runs" : "denied";
  turn.waitingOn = undefined;
  if (isConfirmation) emitResult(session, turn, use, settings);
  else turn.results[use.call.tool] = (answer.content ?? []).map(({ text }) => text).join("\n");
  advanceTurn(session, settings);
  return accepted;
}

const startsTurn = ({ type }: { type: string }): boolean => type === "user.message" || type === "user.define_outcome";

/** Handles the events of one request in order, and returns them as accepted. Its messages and outcomes start one turn. */
export function sendEvents(session: Session, body: unknown, settings: EmulatorSettings): WireObject[] {
  const { events } = parse(sendRequest, body);
  if (!(settings.archivedSessionsRun && session.archived_at)) requireLive(session);
  const accepted = events.map((event) => {
    if (event.type === "user.tool_confirmation" || event.type === "user.custom_tool_result") {
      return answerCall(session, event, settings);
    }
    if (startsTurn(event)) checkReadyForMessage(session);
    if (settings.runningBeforeEcho && event === events.find(startsTurn)) session.hidden.emit("session.status_running");
    const emitted = session.hidden.emit(event.type, event);
    if (event.type === "user.interrupt") cancelTurn(session, settings);
    return emitted;
  });
  const messages = accepted.filter(({ type }) => startsTurn({ type: type as string }));
  if (messages.length === 0) return accepted;
  if (!settings.runningBeforeEcho) session.hidden.emit("session.status_running");
  startTurn(session, messages, settings);
  return accepted;
}
