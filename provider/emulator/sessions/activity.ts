import type { Agent } from "../kinds/agents";
import type { Config } from "../kinds/environments";
import { newId, timestamp } from "../store/ids";
import type { ModelAgent, ModelTurn, ToolCall, WireObject } from "../types";
import type { Step } from "./script";

export interface Thread {
  id: string;
  agent: Agent;
  parent_thread_id: string | null;
  created_at: string;
  isGrader?: boolean;
}

/** A call that the model has made, and the id of its event. */
export interface ToolUse {
  call: ToolCall;
  thread: Thread;
  eventId: string;
}

export interface Turn {
  message: string;
  /** The session's agent when the turn began. */
  agent: Agent;
  remaining: Step[];
  /** What the `model` function chose, if there is one. */
  script?: ModelTurn;
  /** The text of each call's result, by tool. */
  results: Record<string, string>;
  /** The `user.define_outcome` event against which the turn is graded. */
  outcome?: WireObject;
  /** The call that needs a confirmation or a custom tool's result. */
  waitingOn?: ToolUse;
  isCanceling?: boolean;
}

/** What has happened in one session. Unlike the stored session that refers to it, it changes in place. */
export class Activity {
  status = "idle";
  turn?: Turn;
  turnsEnded = 0;
  /** In hundredths of a credit, so that sums are exact. */
  private modelCost = 0;
  /** The main thread, then one for each member that was delegated to and for each grader. */
  readonly threads: [Thread, ...Thread[]];
  /** Oldest first. */
  readonly events: { event: WireObject; thread: Thread }[] = [];
  readonly calls: ToolCall[] = [];
  readonly evaluations: object[] = [];

  constructor(
    agent: Agent,
    readonly members: Agent[],
    /** The environment's config when the session began. */
    readonly sandbox: Config,
    readonly forModel: (agent: Agent) => ModelAgent,
  ) {
    this.threads = [{ id: newId("sthr"), agent, parent_thread_id: null, created_at: timestamp() }];
  }

  emit(type: string, fields: object = {}, thread = this.threads[0]): WireObject {
    const event = { ...fields, id: newId("evt"), type, processed_at: timestamp() };
    this.events.push({ event, thread });
    return event;
  }

  childThread(agent: Agent): Thread {
    const existing = this.threads.find(
      (thread) => thread.parent_thread_id && !thread.isGrader && thread.agent === agent,
    );
    if (existing) return existing;
    const thread = { id: newId("sthr"), agent, parent_thread_id: this.threads[0].id, created_at: timestamp() };
    this.threads.push(thread);
    this.emit("session.thread_created", { session_thread_id: thread.id });
    return thread;
  }

  /** A turn costs 0.02 model credits, unless the `model` function says otherwise, and 0.01 sandbox credits. */
  get usage(): { model_credits: number; sandbox_runtime_credits: number; total_credits: number } {
    const [model, sandbox] = [this.modelCost, this.turnsEnded];
    return {
      model_credits: model / 100,
      sandbox_runtime_credits: sandbox / 100,
      total_credits: (model + sandbox) / 100,
    };
  }

  charge(credits: number): void {
    this.modelCost += Math.round(credits * 100);
    this.emit("span.model_request_end", { model_usage: { credits } });
  }

  /** `reason` is asked for the stop reason once the turn's cost is counted. */
  endTurn(reason: () => string): void {
    if (this.turn?.script?.credits === undefined) this.charge(0.02);
    this.turn = undefined;
    this.turnsEnded++;
    this.emit("session.usage", this.usage);
    this.becomeIdle({ type: reason() });
  }

  becomeIdle(stop_reason: object): void {
    this.status = "idle";
    this.emit("session.status_idle", { stop_reason });
  }

  terminate(): void {
    this.turn = undefined;
    this.status = "terminated";
    this.emit("session.status_terminated");
  }
}
