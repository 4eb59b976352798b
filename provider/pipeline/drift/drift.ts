import type { Account } from "../../account/account";
import { completeObject } from "../../account/complete";
import type { InventoryItem } from "../../account/inventory";
import { mapInParallel } from "../../account/parallel";
import { ApiError } from "../../api/errors";
import { UserError } from "../../core/errors";
import { textsIn } from "../../core/json";
import { maskSecrets, withMasking } from "../../core/secret-texts";
import { loadTokenFinder } from "../../core/tokens";
import { loadRules } from "../../files/rules";
import { agent } from "../../kinds/agent";
import type { Observed } from "../../kinds/kind";
import { addressMismatch } from "../../state/record";
import { type StackAccounts, withAccounts } from "../engine/accounts";
import type { Engine, ExportedState } from "../engine/engine";
import { stackInUrn } from "../engine/names";
import { reportSecrets, stateSecrets } from "../engine/secrets";
import { type ManagedResource, readResources } from "../engine/state";
import { sortForReview } from "../report/difference";
import type { DriftOptions, DriftReport } from "../types";
import { describeDrift, describeUnfinished } from "./changes";
import { changesThroughMovedPins, findLaggingPins, livePins } from "./pins";
import { readDriftReach } from "./reach";
import { applyExceptions, byKind, findUnmanaged, idsInUse, listCandidates } from "./unmanaged";

const INTERRUPTED =
  "An update was interrupted, and may have created objects that the state lacks. Run `pulumi-qoder apply` to " +
  "record them. If this warning stays after that, run `pulumi refresh --clear-pending-creates`.";

/** Compares the live objects with the inputs that were last applied. */
export async function runDrift(engine: Engine, options: DriftOptions = {}): Promise<DriftReport> {
  const { parallel = 1 } = options;
  if (!(Number.isInteger(parallel) && parallel > 0)) throw new UserError("parallel must be a whole number above 0.");
  // The config is read meanwhile, since most stacks need it.
  const [state] = await Promise.all([engine.exportState(), engine.config()]);
  // These include the secrets of the config and of each `qoder.Provider`, which the state keeps with the providers.
  const everywhere = await reportSecrets(engine);
  const secrets = [...stateSecrets(state.resources), ...everywhere];
  return withMasking(everywhere, () =>
    withAccounts(engine, (accounts) => compare(engine, accounts, state, secrets, options)).catch((error: unknown) => {
      throw error instanceof ApiError ? new UserError(maskSecrets(error.message, secrets)) : error;
    }),
  );
}

async function compare(
  engine: Engine,
  accounts: StackAccounts,
  state: ExportedState,
  secrets: string[],
  options: DriftOptions,
): Promise<DriftReport> {
  const { managed, others, unfinished } = readResources(state);
  const groups = managed.length > 0 ? [...(await accounts.group(managed))] : [[await accounts.default(), []] as const];
  const names = new Map(managed.map(({ prior, resource }) => [prior.id, resource.name]));
  const [stack, ...parts] = await Promise.all([
    // Asking for the name would start another process.
    state.resources?.[0] ? stackInUrn(state.resources[0].urn) : engine.stackName(),
    ...groups.map(([account, own]) => compareInAccount(account, own, names, secrets, options)),
  ]);
  const changes = [...parts.flatMap((part) => part.changes), ...unfinished.map(describeUnfinished)];
  const pins = parts.flatMap((part) => part.pins);
  const warnings = parts.flatMap((part) => part.warnings);

  // Two credentials of one account list the same objects.
  const listed = parts.flatMap((part) => part.candidates);
  const candidates = [...new Map(listed.map((each) => [each.live.id, each])).values()];
  const idsInState = new Set([...names.keys(), ...unfinished.map(({ id }) => id)]);
  const project = candidates.length > 0 ? await engine.projectName() : "";
  const strays = findUnmanaged(candidates, idsInState, idsInUse(managed, state), `${project}/${stack}`);
  const ruleSet =
    options.rules !== undefined || strays.length > 0 ? await loadRules(options.rules, engine.workDir) : undefined;
  const { unmanaged, excepted } = applyExceptions(strays, ruleSet);
  return {
    format: 1,
    report: "drift",
    stack,
    drifted: changes.length + unmanaged.length > 0 || pins.some(({ deliberate }) => !deliberate),
    changes: sortForReview(changes, ({ status }) => status !== "changed"),
    pins,
    unmanaged,
    excepted,
    checked: managed.length,
    unchecked: others,
    warnings: state.pending_operations?.length ? [INTERRUPTED, ...warnings] : warnings,
  };
}

/** Compares the resources of one account. `names` has the names of all the stack's resources, by id. */
async function compareInAccount(
  account: Account,
  managed: readonly ManagedResource[],
  names: Map<string, string>,
  secrets: string[],
  options: DriftOptions,
): Promise<Pick<DriftReport, "changes" | "pins" | "warnings"> & { candidates: InventoryItem[] }> {
  for (const { resource, prior } of managed) {
    const mismatch = addressMismatch(prior.header, account.api.settings.baseUrl);
    if (mismatch) throw new UserError(`${resource.name}: ${mismatch}`);
  }
  const candidates = await listCandidates(account, options);
  const readOptions = { parallel: options.parallel, listed: byKind(candidates) };
  const addresses = managed.map(({ kind, prior }) => ({ kind, ...prior }));
  const found = await account.getMany(addresses, readOptions);
  const objects = await Promise.all(
    managed.map(async (each) => [each, await confirmLive(account, each, found, managed.length)] as const),
  );
  const active = objects.flatMap(([each, live]) => (live && !live.archived ? [[each, live] as const] : []));
  for (const [{ kind }, live] of objects) if (kind === agent && live) account.agentVersions.remember(live);
  const drifted = await mapInParallel(
    objects.filter(([each, live]) => describeDrift(each, live, secrets)),
    async ([each, live]) => {
      const pins =
        live && !live.archived ? await changesThroughMovedPins(account.agentVersions, each, live, names) : [];
      return { each, live, pins, widens: describeDrift(each, live, secrets, pins)?.widens };
    },
    options.parallel,
  );
  const widened = drifted.flatMap(({ each, live, widens }) => (widens && live ? [[each, live] as const] : []));
  const reach = await readDriftReach(active, widened, secrets, options.account ? account.api : undefined);
  const findTokens = await loadTokenFinder();
  const changes = drifted.flatMap(({ each, live, pins }) => {
    // A private key has several lines, so it must be found before a diff splits it.
    const tokens = textsIn([each.applied.spec, live?.spec]).flatMap(findTokens);
    return describeDrift(each, live, [...secrets, ...tokens], pins, reach) ?? [];
  });
  const warnings = active.flatMap(([{ kind, applied, resource }, live]) =>
    (kind.remote.unconfirmedLimits?.(live.spec, applied.spec) ?? []).map((text) => `${resource.name}: ${text}`),
  );

  const pinned = active.flatMap(([each, live]) => livePins(each, live));
  const outsideStack = pinned.filter(({ id }) => !names.has(id)).map(({ id }) => ({ kind: agent, id, spec: {} }));
  const pins = findLaggingPins(
    pinned,
    new Map([...found, ...(await account.getMany(outsideStack, readOptions))]),
    names,
  );
  return { changes, pins, warnings: [...warnings, ...reach.warnings], candidates };
}

/**
 * Returns the whole live object, archived or not, or nothing if it is provably deleted. Without proof, it fails.
 * `expected` is the number of objects that the stack has in this account.
 */
async function confirmLive(
  account: Account,
  { kind, prior, resource }: ManagedResource,
  found: Map<string, Observed>,
  expected: number,
): Promise<Observed | undefined> {
  const live = found.get(prior.id);
  if (live) return live.archived ? live : completeObject(kind, account.api, live, { source: "state", ...prior });
  await account.confirmDeleted(kind, prior).catch((error: unknown) => {
    if (!(error instanceof UserError) || error instanceof ApiError) throw error;
    if (found.size > 0) throw new UserError(`${resource.name}: ${error.message}`);
    const { baseUrl, credential } = account.api.settings;
    throw new UserError(
      `The credential in ${credential?.source} sees none of the stack's objects at ${baseUrl} (${expected} expected). ` +
        "A credential sees one workspace, so use one of the workspace that this stack was deployed to.",
    );
  });
  return undefined;
}
