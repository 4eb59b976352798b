import { z } from "zod";
import { conflict } from "../store/errors";
import { type Context, createdAtFilters, type Kind, type Stored } from "../store/kind";
import { anyObject, merge, nonEmpty, parse } from "../store/validation";
import { type Schedule, schedule, upcomingRuns } from "./cron";
import { type AgentPin, checkReferences, initialEvent, pinAgent, sessionFields, variableLines } from "./session-fields";

const creation = sessionFields.extend({
  name: nonEmpty(256),
  description: z.string().optional(),
  initial_events: z.array(initialEvent).min(1).max(50),
  schedule: schedule.nullish(),
  environment_variables: z.string().nullable().transform(variableLines).optional(),
  metadata: anyObject.optional(),
});
const consoleChange = creation
  .extend({ status: z.enum(["active", "paused"]), last_run_at: z.iso.datetime() })
  .partial();
const change = creation.partial();

interface Deployment extends Stored, Partial<Omit<z.infer<typeof creation>, "metadata">> {
  name: string;
  environment_variables: string;
  agent?: AgentPin;
  schedule: Schedule | null;
  status: "active" | "paused";
  paused_reason: { type: "manual" } | null;
  hidden?: { lastRunAt: string };
}

function applyFields(
  from: Deployment,
  sent: z.infer<typeof consoleChange>,
  { account, settings }: Context,
): Deployment {
  const { agent, status, last_run_at, ...verbatim } = sent;
  checkReferences(sent, account);
  const next: Deployment = merge(from, verbatim);
  if (agent !== undefined) next.agent = pinAgent(agent, account);
  if (agent !== undefined && settings.ignorePinnedVersion) next.agent = pinAgent(next.agent?.id, account);
  if (last_run_at) next.hidden = { lastRunAt: last_run_at };
  const hasSameName = ({ id, name, archived_at }: Deployment) => name === next.name && id !== next.id && !archived_at;
  if (account.all(deployments).some(hasSameName)) throw conflict(`A deployment named '${next.name}' already exists.`);
  if (settings.scheduleUnpauses && sent.schedule && next.status === "paused") return withStatus(next, "active");
  return status ? withStatus(next, status) : next;
}

export function withStatus(current: Deployment, status: Deployment["status"]): Deployment {
  if (current.status === status) throw conflict(`Deployment '${current.id}' is already ${status}.`);
  return { ...current, status, paused_reason: status === "paused" ? { type: "manual" } : null };
}

export const deployments: Kind<Deployment> = {
  collection: "deployments",
  type: "deployment",
  prefix: "dep",
  label: "Deployment",
  removal: ["archive"],
  secretsIn: "resources",
  filters: {
    ...createdAtFilters,
    status: (status) => (deployment) => deployment.status === status,
    agent_id: (id) => (deployment) => deployment.agent?.id === id,
  },

  create(body, base, context) {
    const blank = {
      name: "",
      description: "",
      schedule: null,
      resources: [],
      vault_ids: [],
      environment_variables: "",
    };
    return applyFields({ ...base, ...blank, status: "active", paused_reason: null }, parse(creation, body), context);
  },
  update: (current, body, context) =>
    applyFields(current, parse(context.isConsole ? consoleChange : change, body), context),
  archive: (current) => ({ ...current, name: `${current.name}_archived_${Math.floor(Date.now() / 1000)}` }),

  view: ({ schedule, archived_at, hidden }) => ({
    schedule: schedule && {
      ...schedule,
      upcoming_runs_at: archived_at ? [] : upcomingRuns(schedule),
      last_run_at: hidden?.lastRunAt,
    },
  }),
};
