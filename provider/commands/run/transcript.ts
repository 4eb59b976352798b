// Reads a session's events as they arrive, those of its child threads included, and turns them into a transcript.

import { listThreads } from "../../account/sessions";
import type { QoderClient } from "../../api/client";
import { path } from "../../api/request";
import { type JsonObject, omit, sortedBy } from "../../core/json";
import { parseEvent, readEvent, type WireEvent } from "../../kinds/session/events";
import type { TranscriptEntry } from "./types";

export interface Call {
  capability: string;
  member?: string;
  input: string;
}

export interface TranscriptOptions {
  /** Whether the session can have child threads. Reading them takes more requests. */
  hasThreads?: boolean;
  /** Gives a roster member's name for its id. */
  nameOf?: (agentId: string) => string | undefined;
  onEntry?: (entry: TranscriptEntry) => void;
}

export class Transcript {
  /** These include inputs and results. Pass them through `visibleEntries` before they leave. */
  readonly entries: TranscriptEntry[] = [];
  /** By the id of its event. */
  readonly calls = new Map<string, Call>();
  /** Whether the service has reported a total since the last message. */
  hasTotal = false;
  private readonly seen = new Set<string>();
  /** The last event that was read, by the path of its list. */
  private readonly cursors = new Map<string, string>();
  private reportedTotal?: number;
  private modelCredits?: number;

  constructor(
    private readonly client: QoderClient,
    readonly sessionId: string,
    private readonly options: TranscriptOptions = {},
  ) {}

  /** The credits spent so far. A total comes only as a turn ends, so until then the model's own costs are added up. */
  get credits(): number | undefined {
    const known = [this.reportedTotal, this.modelCredits].filter((it) => it !== undefined);
    return known.length > 0 ? Math.round(Math.max(...known) * 100) / 100 : undefined;
  }

  /** Takes the total from a `session.usage` event, or from a session's `usage`. */
  noteUsage({ total_credits: total }: JsonObject = {}): void {
    if (typeof total !== "number") return;
    this.reportedTotal = Math.max(total, this.reportedTotal ?? 0);
    this.hasTotal = true;
  }

  /** Gives the new events, oldest first. The session's list is read first, so an end in it is never ahead of a thread's calls. */
  async readNew(): Promise<WireEvent[]> {
    const session = path`/sessions/${this.sessionId}`;
    const own = await this.readList(`${session}/events`);
    const threads = this.options.hasThreads === false ? [] : await listThreads(this.client, this.sessionId);
    const batch: { event: WireEvent; member?: string }[] = [];
    for (const { id, agentId } of threads.filter(({ parentId }) => parentId)) {
      const member = agentId ? (this.options.nameOf?.(agentId) ?? agentId) : "a child thread";
      const events = await this.readList(session + path`/threads/${id}/events`);
      // A thread with no agent may be a grader's, which is no delegation.
      const start = { id, type: "delegation", processed_at: events[0]?.processed_at };
      batch.push(...[...(agentId ? [start] : []), ...events].map((event) => ({ event, member })));
    }
    // Some services repeat a thread's events in the session's list, so the thread's copy comes first.
    const fresh = [...batch, ...own.map((event) => ({ event, member: undefined }))].filter(
      ({ event: { id = "" } }) => !this.seen.has(id) && this.seen.add(id),
    );
    const canSort = batch.length > 0 && fresh.every(({ event }) => event.processed_at);
    const ordered = canSort ? sortedBy(fresh, ({ event }) => timeKey(event.processed_at ?? "")) : fresh;
    for (const { event, member } of ordered) this.add(event, member);
    return ordered.map(({ event }) => event);
  }

  private async readList(list: string): Promise<WireEvent[]> {
    const replies = await this.client.list(list, { order: "asc", after_id: this.cursors.get(list) });
    const events = replies.map((reply) => readEvent(reply));
    const last = events.at(-1)?.id;
    if (last) this.cursors.set(list, last);
    return events;
  }

  private add(event: WireEvent, member?: string): void {
    if (event.type === "user.message") this.hasTotal = false;
    if (event.type === "session.usage") this.noteUsage(event);
    const credits = event.type === "span.model_request_end" ? event.model_usage?.credits : undefined;
    if (credits !== undefined) this.modelCredits = (this.modelCredits ?? 0) + credits;

    const found = this.entryFor(event, member);
    if (!found) return;
    const time = event.processed_at;
    const entry = { ...found, ...(member && { member }), ...(time && { time }) };
    this.entries.push(entry);
    this.options.onEntry?.(entry);
  }

  private entryFor(event: WireEvent, member?: string): TranscriptEntry | undefined {
    const used = parseEvent(event).capability;
    if (used !== undefined) {
      const input = JSON.stringify(event.input ?? {});
      this.calls.set(event.id ?? "", { capability: used, member, input });
      const permission = used.startsWith("custom:") ? "ask" : event.evaluated_permission;
      const status = permission === "ask" ? "waiting" : permission === "deny" ? "denied" : "allowed";
      return { type: "call", capability: used, status, input };
    }
    const callId = event.tool_use_id ?? event.mcp_tool_use_id ?? event.custom_tool_use_id ?? "";
    const capability = this.calls.get(callId)?.capability ?? "a tool";
    const text = (event.content ?? []).flatMap((block) => block.text || []).join("\n");
    switch (event.type) {
      case "delegation":
        return { type: "call", capability: "delegate", status: "allowed" };
      case "user.message":
        return { type: "message", text };
      case "user.define_outcome":
        return { type: "message", text: event.description ?? "" };
      case "agent.message":
        return { type: "reply", text };
      case "session.error":
        return { type: "error", text: errorText(event) };
      case "user.tool_confirmation":
        return { type: "approval", capability, status: event.result === "allow" ? "allowed" : "denied" };
      case "agent.tool_result":
      case "agent.mcp_tool_result":
      case "user.custom_tool_result":
        return { type: "result", capability, isError: event.is_error === true, output: text };
      default:
        return undefined;
    }
  }
}

export const errorText = ({ error }: WireEvent): string =>
  error?.message || error?.type || "The service gave no reason.";

/** Qoder drops the trailing zeros of a time, so times sort as text only once those are put back. */
const timeKey = (time: string): string =>
  time.replace(/(?:\.(\d+))?Z$/, (_all, fraction: string = "") => `.${fraction.padEnd(9, "0")}`);

/** Without `verbose` this drops inputs and results. A member's messages and replies are a delegation's input and result. */
export function visibleEntries(entries: readonly TranscriptEntry[], verbose = false): TranscriptEntry[] {
  if (verbose) return [...entries];
  return entries
    .filter(({ type, member }) => !member || (type !== "message" && type !== "reply"))
    .map((entry) => omit(entry, ["input", "output"]) as TranscriptEntry);
}
