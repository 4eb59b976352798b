import { checkOptions } from "../../core/options";
import { builtInNames } from "../kinds/agent-tools";
import type { ToolFields } from "../kinds/tool-access";
import { MODEL_TURN } from "../options";
import type { EmulatorSettings, ModelAgent, ModelTurn } from "../types";

/** One call that the scripted model wants to make. `member` is the name or id of the agent that it delegates to. */
export interface Step {
  tool: string;
  member?: string;
  input?: object;
}

/** Asks the `model` function what to do. A function that throws or misbehaves ends the turn with an error. */
export function askModel(agent: () => ModelAgent, message: string, { model }: EmulatorSettings): ModelTurn | undefined {
  try {
    const turn = model?.(agent(), message);
    if (turn instanceof Promise) throw new Error("It returned a promise. Make it synchronous.");
    if (turn !== undefined) checkOptions("Its result", turn, MODEL_TURN);
    return turn;
  } catch (error) {
    return { error: modelFailure(error) };
  }
}

export const modelFailure = (error: unknown): string =>
  `The emulator's model function failed. ${error instanceof Error ? error.message : String(error)}`;

/** Longer names come first, so that a name does not match only its own beginning. */
function anyOf(names: string[]): string {
  const escaped = names
    .toSorted((a, b) => b.length - a.length)
    .map((name) => name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  return escaped.join("|") || "(?!)";
}

/**
 * Stands in for the model: returns the tools that a message names, in order, each once for each agent. Tools that
 * follow `delegate:<name or id>` are that roster member's to call.
 */
export function planCalls(
  message: string,
  agents: (ToolFields & { id: string; name: string })[],
  { extraBuiltInTools = [], modelCallsNothing }: EmulatorSettings,
): Step[] {
  if (modelCallsNothing) return [];
  const servers = anyOf(agents.flatMap(({ mcp_servers }) => mcp_servers.map(({ name }) => name)));
  const customTools = agents.flatMap(({ tools }) => tools.filter(({ type }) => type === "custom"));
  const forms = [
    `delegate:(?<delegate>${anyOf(agents.flatMap(({ id, name }) => [id, name]))}|\\S+)`,
    `mcp(?::|__)(?<server>${servers}|[\\w.-]+?)(?:/|__)(?<mcp>[\\w.-]*\\w)`,
    `(?<custom>(?<=custom:)[\\w-]+|${anyOf(customTools.map(({ name }) => name as string))})`,
    `browser(?:_\\w+)?|${anyOf([...builtInNames, ...extraBuiltInTools])}`,
  ];

  const steps = new Map<string, Step>();
  let member: string | undefined;
  for (const match of message.matchAll(RegExp(`(?<![\\w-])(?!custom:)(?:${forms.join("|")})(?![\\w-])`, "g"))) {
    const { delegate, server, mcp, custom } = match.groups!;
    const tool = mcp ? `mcp:${server}/${mcp}` : custom ? `custom:${custom}` : match[0];
    if (delegate) member = delegate;
    else steps.set(JSON.stringify([member, tool]), { tool, member });
  }
  return [...steps.values()];
}
