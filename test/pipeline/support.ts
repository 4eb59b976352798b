// The programs and steps that the tests of the gates share.
import { formatReport } from "../../provider/automation";
import type { Emulator } from "../../provider/emulator";
import { say } from "../kinds/table";
import { allowing } from "../support/cloud";
import { idOf, Lifecycle, type Program } from "../support/lifecycle";

/** Declares an agent with these built-in tools. `options` may hold `ignore` and `secret`. */
export const agent = (tools: string[], args = {}, options = {}) => ({
  type: "Agent",
  args: { model: "ultimate", tools: allowing(...tools), ...args },
  ...options,
});

export const sandbox = { type: "Environment", args: {} };

/** Declares a deployment that runs in the program's `sandbox`. */
export const deployment = (pin, args = {}, options = {}) => ({
  type: "Deployment",
  args: { agent: pin, environmentId: idOf("sandbox"), initialEvents: say("Go."), ...args },
  ...options,
});

/** Deploys a new stack, and empties the emulator's log of requests. */
export async function deploy(cloud: Emulator, program: Program) {
  const stack = new Lifecycle(cloud);
  await stack.up(program);
  cloud.clearRequests();
  return stack;
}

/** Plans the program, and returns the plan as a saved file holds it. */
export const savePlan = async (stack: Lifecycle, program: Program) =>
  JSON.parse(formatReport(await stack.plan(program), "json"));
