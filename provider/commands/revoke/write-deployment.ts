import type { Graph } from "../../access";
import type { DeploymentNode } from "../../access/nodes";
import { path } from "../../api/request";
import { asUserError } from "../../core/errors";
import { converge, type RevokeRun } from "./converge";
import { deploymentActions, earlyPause, pauseAfterFailedMove } from "./decide";
import type { RevokeAction } from "./types";

export const pauseDeployment = (run: RevokeRun, id: string): Promise<void> =>
  editDeployment(run, id, (graph, node) => earlyPause(graph, node, run.scope));

/** A deployment whose pin cannot be written is paused, so that it does not run with the old one. */
export async function movePin(run: RevokeRun, id: string): Promise<void> {
  const { scope, inventory } = run;
  const decide: Decide = (graph, node) => deploymentActions(graph, node, scope, inventory.versions.specAt);
  const failure = await editDeployment(run, id, decide).catch(asUserError);
  if (!failure) return;
  await editDeployment(run, id, (graph, node) => pauseAfterFailedMove(graph, node, scope));
  throw failure;
}

/** Gives the actions that a deployment needs, in their order. */
type Decide = (graph: Graph, node: DeploymentNode) => RevokeAction[];

/** Takes one action after another, each decided on a fresh read. An action that fails stops those after it. */
async function editDeployment(run: RevokeRun, id: string, decide: Decide): Promise<void> {
  const { api, inventory } = run;
  let needed: RevokeAction[] = [];
  for (const step of ["pause", "move-pin"] as const) {
    await converge(run, async () => {
      const node = await inventory.readDeployment(id);
      needed = node ? decide(await inventory.graphOf(node), node) : [];
      const [action] = needed;
      if (action?.action !== step) return undefined;
      const { pin } = action;
      const move = {
        path: path`/deployments/${id}`,
        body: { agent: { type: "agent", id: pin?.id, version: pin?.to } },
      };
      const request = step === "move-pin" ? move : { path: path`/deployments/${id}/pause` };
      return { actions: [action], send: () => api.request({ method: "POST", ...request }) };
    });
    if (needed.length === 0) return;
  }
}
