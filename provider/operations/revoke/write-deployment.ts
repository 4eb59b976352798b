import { path } from "../../api/path";
import { asUserError } from "../../model/errors";
import { converge, type Run } from "./converge";
import { deploymentActions, earlyPause } from "./decide";

export const pauseDeployment = (run: Run, id: string): Promise<void> => editDeployment(run, id, earlyPause);

/** A deployment whose pin cannot be written is paused, so that it does not run with the old one. */
export async function movePin(run: Run, id: string): Promise<void> {
  const failure = await editDeployment(run, id, deploymentActions).catch(asUserError);
  if (!failure) return;
  await editDeployment(run, id, (graph, node, scope) => deploymentActions(graph, node, scope, false));
  throw failure;
}

function editDeployment(run: Run, id: string, decide: typeof earlyPause): Promise<void> {
  const { api, inventory, scope } = run;
  return converge(run, async () => {
    const node = await inventory.readDeployment(id);
    const [action] = node ? decide(await inventory.graphOf(node), node, scope) : [];
    if (!action) return undefined;
    const { pin } = action;
    const move = { path: path`/deployments/${id}`, body: { agent: { type: "agent", id: pin?.id, version: pin?.to } } };
    const request = action.action === "move-pin" ? move : { path: path`/deployments/${id}/pause` };
    return { actions: [action], send: () => api.request({ method: "POST", ...request }) };
  });
}
