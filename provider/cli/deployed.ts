import { UserError } from "../core/errors";
import type { StackSnapshot } from "../files/from-live/folder";
import { type StackAccounts, withAccounts } from "../pipeline/engine/accounts";
import type { Engine } from "../pipeline/engine/engine";
import { readSecrets } from "../pipeline/engine/secrets";
import { type ManagedResource, readResources } from "../pipeline/engine/state";
import { withOwnWrites } from "../state/unfinished";

/** Reads the objects that the stack manages, and its secrets, with those in the config of its last `earlier` updates. */
export async function readStackSnapshot(engine: Engine, earlier = 0): Promise<StackSnapshot> {
  const [project, stack, deployment, secrets] = await Promise.all([
    engine.projectName(),
    engine.stackName(),
    engine.exportState(),
    readSecrets(engine, earlier),
  ]);
  const { managed } = readResources(deployment);
  await withAccounts(engine, (accounts) => refuseOtherAccounts(accounts, managed));
  const deployed = managed.map(({ resource, applied, prior, secretFields }) => ({
    name: resource.name,
    id: prior.id,
    spec: withOwnWrites(applied.spec, prior),
    secret: secretFields,
    ignored: prior.header.ignore ?? [],
  }));
  return { project, stack, deployed, secrets };
}

/** An import reads one account, in which the objects of any other would look deleted. */
async function refuseOtherAccounts(accounts: StackAccounts, managed: ManagedResource[]): Promise<void> {
  const groups = await accounts.group(managed);
  groups.delete(await accounts.default());
  const [elsewhere] = [...groups.values()].flat();
  if (!elsewhere) return;
  throw new UserError(
    `${elsewhere.resource.name} has a provider with another credential or address than the stack's config and the ` +
      "environment, and an import works on one account. If the stack has only that account, set QODER_ACCESS_TOKEN " +
      "and QODER_REGION as its provider does. Otherwise import with a stack that has one account.",
  );
}
