// After the turn that a `user.define_outcome` starts, a thread of its own grades the work against the rubric.

import { toolAccess } from "../kinds/tool-access";
import { newId, timestamp } from "../store/ids";
import type { EmulatorSettings, WireObject } from "../types";
import type { Thread } from "./activity";
import { planCalls } from "./script";
import type { Session } from "./sessions";

/** The scripted grader calls the built-ins that a text rubric names, and is always satisfied. */
export function grade({ agent, hidden: activity }: Session, outcome: WireObject, settings: EmulatorSettings): void {
  const { description, rubric } = outcome as WireObject & { description: string; rubric: { content?: string } };
  const outcome_id = newId("outc");
  const thread: Thread = {
    id: newId("sthr"),
    agent,
    parent_thread_id: activity.threads[0].id,
    created_at: timestamp(),
    isGrader: true,
  };
  activity.threads.push(thread);

  const start = activity.emit("span.outcome_evaluation_start", { outcome_id });
  for (const { tool: name } of planCalls(rubric.content ?? "", [], settings).filter(
    ({ tool }) => !tool.includes(":"),
  )) {
    const runs = !settings.graderObeysTools || toolAccess(agent, name, settings) === "runs";
    activity.calls.push({ tool: name, byGrader: true, outcome: runs ? "runs" : "hidden" });
    if (!runs) continue;
    const use = activity.emit("agent.tool_use", { name, input: {}, evaluated_permission: "allow" }, thread);
    activity.emit("agent.tool_result", { tool_use_id: use.id, is_error: false, content: [] }, thread);
  }
  const verdict = { outcome_id, result: "satisfied", explanation: "The rubric is met.", iteration: 1 };
  activity.emit("span.outcome_evaluation_end", { ...verdict, outcome_evaluation_start_id: start.id });
  activity.evaluations.push({ ...verdict, description, completed_at: timestamp() });
}
