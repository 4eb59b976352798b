import { deployments } from "../kinds/deployments";
import { ApiError, conflict } from "../store/errors";
import { newId, timestamp } from "../store/ids";
import { type Context, createdAtFilters, type Kind, type Stored, timeFilter } from "../store/kind";
import * as store from "../store/operations";
import { sessions } from "./sessions";
import { startTurn } from "./turns";

interface DeploymentRun extends Stored {
  deployment_id: string;
  agent?: object;
  session_id: string | null;
  error: { type: string; message: string } | null;
  trigger_context: { type: "manual" | "schedule"; scheduled_at?: string };
}

export const deploymentRuns: Kind<DeploymentRun> = {
  collection: "deployment_runs",
  type: "deployment_run",
  prefix: "drun",
  label: "Deployment run",
  removal: [],
  filters: {
    ...createdAtFilters,
    triggered_after: timeFilter((time, bound) => time > bound),
    triggered_before: timeFilter((time, bound) => time < bound),
    deployment_id: (id) => (run) => run.deployment_id === id,
    trigger_type: (type) => (run) => run.trigger_context.type === type,
    has_error: (value) => (run) => String(run.error !== null) === value,
  },
  indexKeys: (run) => [run.deployment_id],
  indexedFilters: ["deployment_id"],
};

/** Starts a session from a deployment. If the session cannot be created, the run records the error. */
export function runDeployment(id: string, trigger: "manual" | "schedule", context: Context): DeploymentRun {
  const { account, settings } = context;
  const deployment = account.require(deployments, id);
  if (deployment.archived_at || deployment.status !== "active") throw conflict(`Deployment '${id}' is not active.`);
  const { agent, environment_id, resources, vault_ids, budget, tunnel_id, initial_events = [] } = deployment;
  const pairs = deployment.environment_variables.split("\n").filter(Boolean);
  const environment_variables = Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2) as [string, string]));
  const now = timestamp();
  const run: DeploymentRun = {
    ...{ id: newId(deploymentRuns.prefix), type: deploymentRuns.type, created_at: now },
    ...{ deployment_id: id, agent, session_id: null, error: null },
    trigger_context: { type: trigger, scheduled_at: trigger === "schedule" ? now : undefined },
  };

  try {
    const body = { agent, environment_id, resources, vault_ids, budget, tunnel_id, environment_variables };
    const session = store.create(sessions, body, { ...context, deploymentId: id });
    run.session_id = session.id;
    const echoes = initial_events.map((event) => session.hidden.emit(event.type, event));
    session.hidden.emit("session.status_running");
    startTurn(session, echoes, settings);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    run.error = { type: "invalid_request_error", message: error.message };
  }
  account.put(deployments, { ...deployment, hidden: { lastRunAt: now } });
  return account.put(deploymentRuns, run);
}
