// The turn loop of `run`, `test` and `doctor`: send a message once, poll the events, answer the calls that wait, and stop.

import { setTimeout as sleep } from "node:timers/promises";
import type { QoderClient } from "../../api/client";
import { ApiError } from "../../api/errors";
import { path } from "../../api/request";
import { asObject, type JsonObject } from "../../core/json";
import { count } from "../../core/render";
import type { WireEvent } from "../../kinds/session/events";
import type { Waits } from "../scratch/types";
import { type Call, errorText, Transcript, type TranscriptOptions } from "./transcript";
import type { Ending } from "./types";

/** For a custom tool, `allow` sends `result`, and its opposite an error. */
export interface Answer {
  allow: boolean;
  result?: string;
}

export interface TurnPolicy {
  /** Answers a call that waits. With no answer, the loop returns and leaves the turn paused. */
  answer?: (call: Call) => Answer | undefined | Promise<Answer | undefined>;
  /** A model that keeps asking for what it is denied is not answered for ever. */
  maxDenials?: number;
  /** The default is `waits.turnMs`. The time that `answer` takes does not count. */
  timeoutMs?: number;
  /** Qoder's budget only refuses the next message, so the loop cancels the turn once this gives a reason. */
  spentBudget?: () => string | undefined;
}

export interface Turn {
  ending: Ending;
  /** A sentence, unless the turn completed. */
  reason?: string;
  /** The main thread's last message in this turn. */
  reply: string;
  events: WireEvent[];
  /** The ids of the calls that were denied. */
  denied: string[];
}

type End = Pick<Turn, "ending" | "reason">;

interface Connection {
  client: QoderClient;
  waits: Waits;
  signal?: AbortSignal;
}

/** The credits that a session may spend, unless its user says otherwise. */
export const DEFAULT_BUDGET = 5;

const MAX_DENIALS = 25;
/** A turn is polled often at first, so that a short one is not kept waiting, and then ever less often. */
const FIRST_POLL_MS = 100;
/** A call that the turn waits for, and that no list has. It is denied like any other. */
const UNKNOWN_CALL = "unknown:call";

export class Conversation {
  readonly transcript: Transcript;
  /** Whether the last turn is known to be over. */
  isIdle = true;
  private readonly answered = new Set<string>();
  /** The last request whose reply was lost, until an event shows that it arrived. */
  private unconfirmed?: { error: ApiError; deadline: number };
  private readonly path: string;

  constructor(
    private readonly connection: Connection,
    sessionId: string,
    options?: TranscriptOptions,
  ) {
    this.transcript = new Transcript(connection.client, sessionId, options);
    this.path = path`/sessions/${sessionId}`;
  }

  /** Sends a message, and follows the turn that it starts. */
  async say(text: string, policy: TurnPolicy = {}): Promise<Turn> {
    const stop = this.reasonToStop(policy);
    if (stop) return { ...stop, reply: "", events: [], denied: [] };
    this.isIdle = false;
    await this.send([{ type: "user.message", content: [{ type: "text", text }] }]);
    return this.follow(policy);
  }

  /** Follows the turn under way. It cancels one that it gives up on, and throws if the events cannot be read. */
  async follow(policy: TurnPolicy = {}): Promise<Turn> {
    const { waits, signal, client } = this.connection;
    const { timeoutMs = waits.turnMs, maxDenials = MAX_DENIALS } = policy;
    const [events, denied]: [WireEvent[], string[]] = [[], []];
    const firstEntry = this.transcript.entries.length;
    const finish = (end: End): Turn => {
      const last = this.transcript.entries.slice(firstEntry).findLast((it) => it.type === "reply" && !it.member);
      return { ...end, reply: last?.type === "reply" ? last.text : "", events, denied };
    };
    const cancel = async (end: End): Promise<Turn> => {
      const request = client.request({ method: "POST", path: `${this.path}/cancel`, repeatable: true });
      const failure = await request.then(
        () => "",
        (error: Error) => ` The turn could not be canceled. ${error.message}`,
      );
      return finish({ ...end, reason: `${end.reason}${failure}` });
    };

    this.isIdle = false;
    let lastSent = Date.now();
    for (let deadline = lastSent + timeoutMs; ;) {
      const fresh = await this.transcript.readNew();
      events.push(...fresh);
      this.checkArrival(fresh);
      const end = endOf(events);
      if (end) {
        this.isIdle = true;
        return finish(end);
      }
      const stop = this.reasonToStop(policy);
      if (stop) return cancel(stop);

      const waiting = awaitedCalls(fresh).filter((id) => !this.answered.has(id));
      if (waiting.length > 0) {
        if (denied.length >= maxDenials) {
          return cancel({ ending: "paused", reason: `The agent still asked after ${count(maxDenials, "denial")}.` });
        }
        const asked = Date.now();
        const unanswered = await this.answerAll(waiting, policy, denied);
        if (unanswered) return finish({ ending: "paused", reason: `The turn waits for an answer to ${unanswered}.` });
        lastSent = Date.now();
        deadline += lastSent - asked;
      } else if (Date.now() >= deadline) {
        return cancel({
          ending: "timeout",
          reason: `The turn did not end within ${count(timeoutMs / 1000, "second")}.`,
        });
      } else {
        const pause = Math.min(waits.pollMs, Math.max(FIRST_POLL_MS, (Date.now() - lastSent) / 20));
        await sleep(pause, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  /** Gives the session's credits, or undefined if the service does not say. */
  async credits(): Promise<number | undefined> {
    const hasTotal = this.isIdle && this.transcript.hasTotal;
    const read = (): Promise<JsonObject> => this.connection.client.request({ method: "GET", path: this.path });
    if (!hasTotal) this.transcript.noteUsage(asObject((await read().catch(() => undefined))?.usage));
    return this.transcript.credits;
  }

  private reasonToStop({ spentBudget }: TurnPolicy): End | undefined {
    const { signal } = this.connection;
    if (signal?.aborted) return stoppedBy(signal);
    const reason = spentBudget?.();
    return reason === undefined ? undefined : { ending: "budget", reason };
  }

  /** Returns the capability of a call that got no answer. Then none is sent. */
  private async answerAll(ids: string[], { answer }: TurnPolicy, denied: string[]): Promise<string | undefined> {
    const events: JsonObject[] = [];
    for (const id of ids) {
      const call = this.transcript.calls.get(id) ?? { capability: UNKNOWN_CALL, input: "" };
      const given = await answer?.(call);
      if (!given) return call.capability;
      const allow = given.allow && call.capability !== UNKNOWN_CALL;
      if (!allow) denied.push(id);
      events.push(answerEvent(id, call, { ...given, allow }));
    }
    // After an interrupt nothing more may run. The caller's next round cancels the turn.
    if (this.connection.signal?.aborted) return undefined;
    for (const id of ids) this.answered.add(id);
    await this.send(events);
    return undefined;
  }

  /** Nothing is sent twice. If the reply is lost, the session's events show whether the request arrived. */
  private async send(events: JsonObject[]): Promise<void> {
    const { client, waits } = this.connection;
    try {
      await client.request({ method: "POST", path: `${this.path}/events`, body: { events } });
    } catch (error) {
      if (!(error instanceof ApiError && error.ambiguous)) throw error;
      this.unconfirmed = { error, deadline: Date.now() + waits.lostMs };
    }
  }

  private checkArrival(fresh: WireEvent[]): void {
    if (fresh.some(({ type = "" }) => /^(user|agent)\./.test(type))) this.unconfirmed = undefined;
    if (this.unconfirmed && Date.now() >= this.unconfirmed.deadline) throw this.unconfirmed.error;
  }
}

/** A signal is aborted by its user, or by the limit on a whole run. */
export const stoppedBy = ({ reason }: AbortSignal): End =>
  reason instanceof Error && reason.name === "TimeoutError"
    ? { ending: "timeout", reason: "The run reached its limit of 55 minutes." }
    : { ending: "interrupted", reason: "The run was interrupted." };

function answerEvent(id: string, { capability }: Call, { allow, result }: Answer): JsonObject {
  if (!capability.startsWith("custom:")) {
    return { type: "user.tool_confirmation", tool_use_id: id, result: allow ? "allow" : "deny" };
  }
  const text = allow ? result : "This tool is not available in this session.";
  const content = text ? [{ type: "text", text }] : undefined;
  return { type: "user.custom_tool_result", custom_tool_use_id: id, content, is_error: !allow };
}

/** The ids of the calls for which the session, or one of its threads, has paused. */
function awaitedCalls(events: WireEvent[]): string[] {
  const reasons = events.map(({ stop_reason = {} }) => stop_reason);
  return [...new Set(reasons.flatMap(({ type, event_ids = [] }) => (type === "requires_action" ? event_ids : [])))];
}

/** Says how a turn with these events ended, if it has. A session's `status` may lag, so it is not used. */
export function endOf(events: WireEvent[]): End | undefined {
  const isFinal = ({ type }: JsonObject): boolean => type === "session.status_terminated" || type === "session.deleted";
  const isEnd = ({ type, stop_reason, reason }: WireEvent): boolean =>
    type === "session.status_idle" && stop_reason?.type !== "requires_action" && reason !== "outcome_evaluation";
  const end = events.find((event) => isFinal(event) || isEnd(event));
  if (!end) return undefined;
  // Only an error that the service says it retries is harmless.
  const isRetried = ({ error }: WireEvent): boolean => error?.retry_status?.type === "retrying";
  const error = events.findLast((event) => event.type === "session.error" && !isRetried(event));
  if (error) return { ending: "error", reason: `The session reported an error: ${errorText(error)}` };
  if (isFinal(end)) return { ending: "error", reason: "The session was terminated." };
  const stop = end.stop_reason?.type ?? "";
  if (stop === "end_turn") return { ending: "completed" };
  if (stop === "cancelled") return { ending: "canceled", reason: "The turn was canceled." };
  return { ending: "error", reason: `The turn stopped for the reason ${JSON.stringify(stop)}.` };
}
