// `run` starts one turn of an agent or a deployment and follows it. `logs` reads a session that exists.

import { readVersion } from "../../account/agents";
import { findObject, type NamedObject } from "../../account/names";
import { getSession, newestSession } from "../../account/sessions";
import type { QoderClient } from "../../api/client";
import { ApiError } from "../../api/errors";
import { path } from "../../api/request";
import { asUserError, UserError } from "../../core/errors";
import { type JsonObject, ownValue, textsIn, withoutEmpty } from "../../core/json";
import * as read from "../../core/readers";
import { count } from "../../core/render";
import { loadMasker, type Masker, maskError, maskReport, urlTokens } from "../../core/secret-texts";
import { printable } from "../../core/text";
import { agent } from "../../kinds/agent";
import { rosterMembers } from "../../kinds/agent/entries";
import { readAgent } from "../../kinds/agent/reply";
import { betaHeaders } from "../../kinds/agent/routes";
import { deployment } from "../../kinds/deployment";
import { environment } from "../../kinds/environment";
import type { Kind } from "../../kinds/kind";
import type { Session } from "../../kinds/session/parse";
import { vault } from "../../kinds/vault";
import { secretsOf, type Target, type TargetAccount } from "../coverage";
import { budgetOf, Scratch, WAITS, withinRunLimit } from "../scratch";
import { cleanupNotes, emptyCleanup } from "../scratch/clean-up";
import { type Answer, Conversation, DEFAULT_BUDGET, type Turn, type TurnPolicy } from "./conversation";
import { type Call, Transcript, type TranscriptOptions, visibleEntries } from "./transcript";
import type { LogsReport, RunReport, RunSettings } from "./types";

const readRun = read.object({ session_id: read.text, error: read.object({ message: read.text }) });

const AGENT_TIMEOUT_SECONDS = 1800;

/** Masks a report and what is printed before it. A session's own secrets are added once it is read. */
export interface Masking {
  masker: Masker;
  /** Takes a session or an agent in the API's shape. */
  addSecretsOf(reply: JsonObject): void;
}

export async function maskingRun<T>(target: Target, work: (masking: Masking) => Promise<T>): Promise<T> {
  const secrets = new Set(secretsOf(target));
  const masker = await loadMasker(secrets);
  const addSecretsOf = (reply: JsonObject): void => {
    const urls = (readAgent(reply.agent ?? reply)?.mcp_servers ?? []).map(({ url = "" }) => url);
    for (const text of [...textsIn(reply.environment_variables), ...urls.flatMap(urlTokens)]) secrets.add(text);
  };
  try {
    return maskReport(await work({ masker, addSecretsOf }), masker);
  } catch (error) {
    throw maskError(error, masker);
  }
}

export function runOnce(target: Target, settings: RunSettings): Promise<RunReport> {
  checkSettings(settings);
  return maskingRun(target, (masking) =>
    settings.deployment === undefined
      ? runAgentOnce(target, settings, masking)
      : runDeploymentOnce(target, settings, masking),
  );
}

function checkSettings(settings: RunSettings): void {
  if (settings.deployment === undefined) {
    if (settings.agent && settings.message?.trim()) return;
    throw new UserError("Give an agent and a message that is not empty, or a deployment.");
  }
  const keys = ["agent", "message", "version", "environment", "vaults"] as const;
  const given = keys.filter((key) => settings[key] !== undefined);
  if (given.length > 0) {
    throw new UserError(
      `A deployment has its own ${given.join(" and ")}. Leave that out, or run its agent with a message.`,
    );
  }
}

/** Finds an object that a session can use. */
export async function findLive(
  accounts: TargetAccount[],
  kind: Kind,
  given: string,
): Promise<NamedObject & { account: TargetAccount }> {
  const found = await findObject(accounts, [kind], given);
  if (!found.archived) return found;
  throw new UserError(printable(`The ${kind.noun} ${found.name} (${found.id}) is archived. Name one that is not.`));
}

async function runAgentOnce(target: Target, settings: RunSettings, masking: Masking): Promise<RunReport> {
  const { budget = DEFAULT_BUDGET, timeoutSeconds = AGENT_TIMEOUT_SECONDS } = settings;
  const { account, live: newest } = await findLive(target.accounts, agent, settings.agent!);
  const idOf = async (kind: Kind, given: string): Promise<string> => (await findLive([account], kind, given)).id;
  const [live, environmentId, vaultIds] = await Promise.all([
    settings.version === undefined ? newest : readVersion(account.api, newest, settings.version),
    settings.environment === undefined ? undefined : idOf(environment, settings.environment),
    Promise.all((settings.vaults ?? []).map((given) => idOf(vault, given))),
  ]);
  masking.addSecretsOf(live.reply ?? {});

  const scratch = new Scratch("run", account.api, WAITS, withinRunLimit(settings.signal));
  const talk = async (): Promise<Omit<RunReport, "cleanup">> => {
    const fields = withoutEmpty({
      title: scratch.name(),
      agent: { type: "agent", id: live.id, version: live.computed.version },
      environment_id: environmentId ?? (await scratch.limitedEnvironment("Name your own with --environment.")).id,
      vault_ids: vaultIds,
      budget: budgetOf(budget),
    });
    const session = await scratch.create("/sessions", fields, { beta: betaHeaders(live.spec) });
    const options = transcriptOptions(account, rosterMembers(live.spec).length > 0, settings, masking);
    const conversation = new Conversation(scratch, session.id, options);
    const turn = await conversation.say(
      settings.message!,
      turnPolicy(conversation, { ...settings, budget, timeoutSeconds }, masking),
    );
    session.isIdle = conversation.isIdle;
    return reportOn(conversation, turn, settings);
  };
  const report = await talk().catch(async (error: unknown) => {
    const notes = cleanupNotes(await scratch.cleanUp());
    const isStopped = scratch.signal?.aborted && error === scratch.signal.reason;
    const message = isStopped ? "The run was interrupted before its message was sent." : asUserError(error).message;
    throw new UserError([message, ...notes].join("\n"));
  });
  return { ...report, cleanup: await scratch.cleanUp() };
}

async function runDeploymentOnce(target: Target, settings: RunSettings, masking: Masking): Promise<RunReport> {
  const { account, id } = await findLive(target.accounts, deployment, settings.deployment!).catch((error: unknown) => {
    throw new UserError(`${asUserError(error).message} To run an agent, give a message too.`);
  });
  if (settings.signal?.aborted) throw new UserError("The run was interrupted before the deployment was triggered.");
  const sessionId = await trigger(account.api, id);
  try {
    masking.addSecretsOf((await getSession(account.api, sessionId))?.reply ?? {});
    const connection = { client: account.api, waits: WAITS, signal: settings.signal };
    const conversation = new Conversation(connection, sessionId, transcriptOptions(account, true, settings, masking));
    const turn = await conversation.follow(turnPolicy(conversation, settings, masking));
    return { ...(await reportOn(conversation, turn, settings)), cleanup: emptyCleanup() };
  } catch (error) {
    const remedy = `The run goes on. Read it with \`pulumi-qoder logs ${sessionId}\`.`;
    throw new UserError(`${asUserError(error).message}\n${remedy}`);
  }
}

/** Gives the id of the run's session. The request is never sent twice. */
async function trigger(api: QoderClient, id: string): Promise<string> {
  const check = `Check with \`pulumi-qoder logs ${id}\` before you run it again.`;
  const run = await api.request({ method: "POST", path: path`/deployments/${id}/run` }).catch((error: unknown) => {
    if (error instanceof ApiError && error.ambiguous) {
      throw new UserError(`${error.message}\nThe run may have started. ${check}`);
    }
    throw error;
  });
  const { session_id: sessionId, error } = readRun(run);
  if (sessionId) return sessionId;
  const reason = error?.message;
  throw new UserError(reason ? `The run of ${id} did not start: ${reason}` : `The run has no session yet. ${check}`);
}

const memberNames =
  ({ objects }: TargetAccount) =>
  (id: string): string | undefined =>
    objects.find((object) => object.id === id)?.name;

function transcriptOptions(
  account: TargetAccount,
  hasThreads: boolean,
  { onEntry, verbose }: RunSettings,
  { masker }: Masking,
): TranscriptOptions {
  return {
    hasThreads,
    nameOf: memberNames(account),
    onEntry: (entry) => visibleEntries([entry], verbose).forEach((visible) => onEntry?.(maskReport(visible, masker))),
  };
}

function turnPolicy({ transcript }: Conversation, settings: RunSettings, { masker }: Masking): TurnPolicy {
  const { approve, results = {}, budget = Infinity, timeoutSeconds = Infinity } = settings;
  const answer = async (call: Call): Promise<Answer> =>
    customAnswer(call, results) ?? { allow: (await approve?.(maskReport(call, masker))) === true };
  const spentBudget = (): string | undefined =>
    (transcript.credits ?? 0) >= budget ? `Its budget of ${count(budget, "credit")} is spent.` : undefined;
  return { answer, timeoutMs: timeoutSeconds * 1000, spentBudget };
}

/** Answers a call of a custom tool from `results`. It gives undefined for any other call. */
export function customAnswer({ capability }: Call, results: Record<string, unknown>): Answer | undefined {
  if (!capability.startsWith("custom:")) return undefined;
  const result = ownValue(results, capability.slice("custom:".length));
  return { allow: result !== undefined, result: typeof result === "string" ? result : JSON.stringify(result) };
}

async function reportOn(
  conversation: Conversation,
  { ending, reason, reply }: Turn,
  { verbose }: RunSettings,
): Promise<Omit<RunReport, "cleanup">> {
  const { sessionId, entries } = conversation.transcript;
  const credits = (await conversation.credits()) ?? null;
  const transcript = visibleEntries(entries, verbose);
  return { format: 1, report: "run", sessionId, status: ending, ...(reason && { reason }), reply, credits, transcript };
}

/** Reads the session with this id, or the newest of the agent or deployment with this name. */
export function readLogs(target: Target, given: string, verbose = false): Promise<LogsReport> {
  return maskingRun(target, async (masking) => {
    const { account, session } = await findSession(target.accounts, given);
    const { id, reply, agentId, agentVersion: version, createdAt } = session;
    masking.addSecretsOf(reply);
    const transcript = new Transcript(account.api, id, { nameOf: memberNames(account) });
    await transcript.readNew();
    transcript.noteUsage(reply.usage);
    return {
      format: 1,
      report: "logs",
      sessionId: id,
      agent: { id: agentId, name: session.agent.name ?? "", version },
      createdAt,
      status: session.archivedAt ? "archived" : session.status,
      credits: transcript.credits ?? null,
      transcript: visibleEntries(transcript.entries, verbose),
    };
  });
}

async function findSession(
  accounts: TargetAccount[],
  given: string,
): Promise<{ account: TargetAccount; session: Session }> {
  if (given.startsWith("sess_")) {
    for (const account of accounts) {
      const session = await getSession(account.api, given);
      if (session) return { account, session };
    }
    throw new UserError("No session has that id. It may have been deleted. Check the credential and the region.");
  }
  const { account, kind, id, name } = await findObject(accounts, [agent, deployment], given);
  const session = await newestSession(account.api, kind.type === agent.type ? { agentId: id } : { deploymentId: id });
  if (session) return { account, session };
  throw new UserError(printable(`The ${kind.noun} ${name} has no session. Start one with \`pulumi-qoder run\`.`));
}
