// Finds the accounts that `audit` and `revoke` cover.

import type { Account } from "../../account/account";
import { PROVIDER_KEY } from "../../api/settings";
import { type Target, WITHOUT_STACK } from "../../commands/coverage";
import { asUserError, UserError } from "../../core/errors";
import { PROVIDER_TYPE } from "../../core/pulumi";
import { readLock } from "../../files/project/lock";
import { type StackAccounts, withAccounts } from "./accounts";
import { createClient } from "./client";
import type { Engine, Environment } from "./engine";
import { reportSecrets } from "./secrets";
import { type ManagedResource, readResources, stackObject } from "./state";

/** Runs `work` on every account of the stack or, without a stack, on the one that `env` names. */
export async function withTarget<T>(
  engine: Engine | undefined,
  env: Environment | undefined,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  if (!engine) {
    const api = await createClient(undefined, env);
    return work({ accounts: [{ api, objects: [] }], secrets: await reportSecrets(undefined, env) }).finally(() =>
      api.close(),
    );
  }
  return withAccounts(engine, async (accounts) => {
    const target = await stackTarget(engine, accounts).catch((error: unknown) => {
      throw new UserError(`${asUserError(error).message}\n${WITHOUT_STACK}`);
    });
    return work(target);
  });
}

async function stackTarget(engine: Engine, accounts: StackAccounts): Promise<Target> {
  const [project, stack, state, byDefault] = await Promise.all([
    engine.projectName(),
    engine.stackName(),
    engine.exportState(),
    accounts.default(),
  ]);
  const groups: Map<Account, ManagedResource[]> = await accounts.group(readResources(state).managed);
  // A `qoder.Provider` that only serves data sources has no resource.
  for (const { type, urn, id = "", inputs } of state.resources ?? []) {
    if (type !== PROVIDER_TYPE || !inputs?.[`qoder:${PROVIDER_KEY}`]) continue;
    const account = await accounts.ofStored({ provider: `${urn}::${id}` });
    groups.set(account, groups.get(account) ?? []);
  }
  // If all of a stack is under providers, a token that happens to be in the environment may be anybody's.
  const isConfigured = byDefault.api.settings.credential?.source.startsWith("qoder:");
  if (!groups.has(byDefault) && (groups.size === 0 || isConfigured)) groups.set(byDefault, []);
  return {
    stack: `${project}/${stack}`,
    secrets: await reportSecrets(engine),
    readLock: () => readLock(engine.workDir),
    accounts: [...groups].map(([{ api }, resources]) => ({ api, objects: resources.map(stackObject) })),
  };
}
