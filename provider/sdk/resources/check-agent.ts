import * as pulumi from "@pulumi/pulumi";
import { UserError } from "../../core/errors";
import { asObject, isObject, type JsonObject, UNKNOWN } from "../../core/json";
import { checkOptions, TEXT_LIST } from "../../core/options";
import { formatPath, printable } from "../../core/text";
import type * as AgentKind from "../../kinds/agent";
import type * as Rules from "../../kinds/rules";
import { FOLLOWS } from "../../state/hidden-input";
import type { AgentArgs } from "./agent-args";
import { withPackedTools } from "./deep-tools";
import { prepareArguments, REFERENCE } from "./inputs";

export interface CheckAgentOptions {
  /** The built-in tool names that the stack allows with `qoder:extraBuiltInTools`. */
  extraBuiltInTools?: string[];
}

/**
 * Checks an agent's arguments as a preview does, and returns what its `capabilities` output would be. It throws an
 * error that lists every fault. It makes no request, and needs no engine and no mocks.
 *
 * An `Output` or a promise counts as not known yet, so its value is not checked. If the capabilities depend on one, it
 * throws. It sees one agent and no account, so it knows neither a roster member's tools nor which models exist.
 *
 * @example
 * assert.deepEqual(qoder.checkAgent(reviewerArgs), { Read: "allow", Bash: "ask" });
 */
export function checkAgent(args: AgentArgs, options: CheckAgentOptions = {}): Record<string, "allow" | "ask" | "deny"> {
  checkOptions("checkAgent", options, { extraBuiltInTools: TEXT_LIST });
  /* eslint-disable @typescript-eslint/no-require-imports -- these load zod and the API's code, which a program does not need */
  const { agent } = require("../../kinds/agent") as typeof AgentKind;
  const { findFaults } = require("../../kinds/rules") as typeof Rules;
  /* eslint-enable @typescript-eslint/no-require-imports */
  const prepared = withPackedTools(asObject(args));
  // This refuses what the class refuses, such as a value that holds itself.
  prepareArguments(prepared);
  const given = asPreviewed(prepared) as JsonObject;
  given.name ??= "agent";
  const context = { extraBuiltInTools: options.extraBuiltInTools ?? [], adopted: Boolean(given.adoptId) };
  const faults = findFaults(agent, given, context);
  if (faults.length > 0) {
    const lines = faults.map(({ path, message }) => printable(`${formatPath(path) || "It"} ${message}`));
    throw new UserError(lines.join("\n"));
  }
  const capabilities = agent.access?.capabilities?.(agent.inputs.normalize(given));
  if (isObject(capabilities)) return capabilities as ReturnType<typeof checkAgent>;
  throw new UserError(
    "The agent's capabilities depend on an Output or a promise, which checkAgent cannot wait for. Give plain values " +
      "in tools and for the names in mcpServers.",
  );
}

/** Gives a value as the provider would get it in a preview in which no output is known. */
function asPreviewed(value: unknown): unknown {
  if (pulumi.Output.isInstance(value) || value instanceof Promise) return UNKNOWN;
  if (Array.isArray(value)) return value.map((item) => asPreviewed(item) ?? null);
  if (!isObject(value)) return value;
  if (REFERENCE in value) return asPreviewed((value[REFERENCE] as () => unknown)());
  if (pulumi.Resource.isInstance(value)) return UNKNOWN;
  const entries = Object.entries(value).filter(([key, item]) => item !== undefined && key !== FOLLOWS);
  return Object.fromEntries(entries.map(([key, item]) => [key, asPreviewed(item)]));
}
