import type { Account } from "../../account/account";
import { seesStack } from "../../account/sees-stack";
import { sessionPages } from "../../account/sessions";
import { UserError } from "../../core/errors";
import { MASK } from "../../core/fields";
import { asObject, asText, sortedBy } from "../../core/json";
import { groupBy } from "../../core/memo";
import { withMasking } from "../../core/secret-texts";
import { kinds } from "../../kinds";
import { agent } from "../../kinds/agent";
import { deployment } from "../../kinds/deployment";
import type { Kind, Observed } from "../../kinds/kind";
import { liveNode } from "../../kinds/node";
import { currentVersion, pinsIn } from "../../kinds/references";
import type { Session } from "../../kinds/session/parse";
import { addressMismatch } from "../../state/record";
import { withAccounts } from "../engine/accounts";
import type { Engine } from "../engine/engine";
import { reportSecrets } from "../engine/secrets";
import { type ManagedResource, readResources, stackObject } from "../engine/state";
import type { Activity, ObjectStatus, PinnedBy, StatusOptions, StatusReport } from "../inspect-types";

const DAY_MS = 86_400_000;

/** What is kept of a session. Its reply has the values of its variables, and is large. */
type SessionSummary = Pick<Session, "id" | "createdAt" | "agentId" | "deploymentId"> & { credits?: number };

/** Lists the stack's objects as they are now, with their use. It runs no program, and writes nothing. */
export async function runStatus(engine: Engine, { days = 30 }: StatusOptions = {}): Promise<StatusReport> {
  const since = new Date(Math.max(0, Date.now() - days * DAY_MS));
  const [stack, state] = await Promise.all([engine.stackName(), engine.exportState(), engine.config()]);
  const reading = withAccounts(engine, async (accounts): Promise<StatusReport> => {
    const groups = await accounts.group(readResources(state).managed);
    const parts = await Promise.all([...groups].map(([account, own]) => readAccount(account, own, since)));
    const objects = parts.flatMap((part) => part.objects);
    // Two credentials of one account list the same sessions.
    const runs = new Map(parts.flatMap((part) => part.runs).map((run) => [run.id, run]));
    const total = summarizeRuns([...runs.values()]);
    return { format: 1, report: "status", stack, days, objects: sortedBy(objects, (it) => it.address), total };
  });
  // The masker loads while the pages are read. A failure is thrown below, and must not count as unhandled until then.
  reading.catch(() => undefined);
  return withMasking(await reportSecrets(engine), () => reading);
}

async function readAccount(
  account: Account,
  managed: ManagedResource[],
  since: Date,
): Promise<{ objects: ObjectStatus[]; runs: SessionSummary[] }> {
  await checkAccount(account, managed);
  const [runs, { found, listed }] = await Promise.all([readRuns(account, managed, since), readLive(account, managed)]);
  const runsOf = new Map<Kind, Map<string | undefined, SessionSummary[]>>([
    [agent, groupBy(runs, ({ agentId }) => agentId)],
    [deployment, groupBy(runs, ({ deploymentId }) => deploymentId)],
  ]);
  const pins = groupBy(listPins(listed, managed), ({ target }) => target);

  const objects = managed.map((each): ObjectStatus => {
    const { kind, prior, secretFields } = each;
    const live = found.get(prior.id);
    const { spec } = live ?? prior;
    const model = asText(asObject(spec.model).id ?? spec.model) || null;
    return {
      address: stackObject(each).address,
      type: kind.type,
      name: nameOf(kind, live ?? prior, each),
      id: prior.id,
      status: !live ? "deleted" : live.archived ? "archived" : spec.paused === true ? "paused" : "live",
      version: (live && currentVersion(kind, live)) ?? null,
      model: secretFields.includes("model") ? MASK : model,
      pinnedBy: (pins.get(prior.id) ?? []).map(({ by }) => by),
      activity: runsOf.has(kind) ? summarizeRuns(runsOf.get(kind)?.get(prior.id) ?? []) : null,
    };
  });
  return { objects, runs };
}

/** With another account's credential, every object would look deleted and unused. */
async function checkAccount({ api }: Account, managed: ManagedResource[]): Promise<void> {
  for (const { resource, prior } of managed) {
    const mismatch = addressMismatch(prior.header, api.settings.baseUrl);
    if (mismatch) throw new UserError(`${resource.name}: ${mismatch}`);
  }
  if (await seesStack(api, managed.map(stackObject))) return;
  throw new UserError(
    `The credential in ${api.settings.credential?.source} sees none of the stack's objects at ${api.settings.baseUrl}. ` +
      "A credential sees one workspace, so use one of the workspace that this stack was deployed to.",
  );
}

async function readRuns({ api }: Account, managed: ManagedResource[], since: Date): Promise<SessionSummary[]> {
  const own = new Set<string | undefined>(managed.map(({ prior }) => prior.id));
  const runs: SessionSummary[] = [];
  for await (const page of sessionPages(api, { includeArchived: true, since })) {
    for (const { id, createdAt, agentId, deploymentId, reply } of page) {
      if (!own.has(agentId) && !own.has(deploymentId)) continue;
      runs.push({ id, createdAt, agentId, deploymentId, credits: reply.usage?.total_credits });
    }
  }
  return runs;
}

/** The kinds that can pin are listed whole, since an object outside the stack may pin one of its agents. */
async function readLive(
  account: Account,
  managed: ManagedResource[],
): Promise<{ found: Map<string, Observed>; listed: Map<Kind, Observed[]> }> {
  const pinning = kinds.filter(({ references = [] }) => references.some(({ versionKey }) => versionKey));
  const listed = new Map(await Promise.all(pinning.map(async (kind) => [kind, await account.list(kind)] as const)));
  const wanted = managed.map(({ kind, prior }) => ({ kind, ...prior }));
  return { found: await account.getMany(wanted, { listed }), listed };
}

function listPins(listed: Map<Kind, Observed[]>, managed: ManagedResource[]): { target: string; by: PinnedBy }[] {
  const byId = new Map(managed.map((each) => [each.prior.id, each]));
  const pins = [...listed].flatMap(([kind, objects]) =>
    objects.flatMap((live) =>
      pinsIn(kind, live.spec).map(({ id: target, pin, versionKey }) => {
        const own = byId.get(live.id);
        const version = (pin[versionKey] as PinnedBy["version"] | undefined) ?? "latest";
        const address = own ? stackObject(own).address : null;
        return { target, by: { type: kind.type, id: live.id, name: nameOf(kind, live, own), address, version } };
      }),
    ),
  );
  return sortedBy(pins, ({ by }) => `${by.address ? 0 : 1}${by.address ?? by.name}`);
}

const nameOf = (kind: Kind, live: Observed, own?: ManagedResource): string =>
  own?.secretFields.includes(kind.inputs.nameField ?? "name") ? MASK : liveNode(kind, live).name;

function summarizeRuns(runs: SessionSummary[]): Activity {
  const costs = runs.flatMap(({ credits }) => credits ?? []);
  const newest = runs.reduce<string | null>(
    (last, { createdAt }) => (Date.parse(createdAt) > Date.parse(last ?? "1970") ? createdAt : last),
    null,
  );
  // Qoder gives two decimals, and whole hundredths add up exactly.
  const credits = costs.reduce((sum, cost) => sum + Math.round(cost * 100), 0) / 100;
  return {
    sessions: runs.length,
    credits: runs.length > 0 && costs.length === 0 ? null : credits,
    unknownCost: runs.length - costs.length,
    lastSession: newest,
  };
}
