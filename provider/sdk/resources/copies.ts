import * as pulumi from "@pulumi/pulumi";
import { Account } from "../../account/account";
import { UserError } from "../../core/errors";
import { readOtherStacks, unclaimedWarnings } from "../../files/load/other-stacks";
import { findKind } from "../../kinds";
import { currentClient, lookupProvider, providerSettings } from "./connection";
import { isKnown } from "./identity";

export interface Folder {
  directory: string;
  /** The type of its resources, if it has no subfolder for each kind. */
  type?: string;
  /** Its resources, by address. */
  resources: ReadonlyMap<string, pulumi.CustomResource>;
  opts: pulumi.CustomResourceOptions;
}

/** Warns, in a preview, if the stack would create copies of objects that were imported for another stack. */
export async function warnOfCopies({ directory, type = "", resources, opts }: Folder): Promise<void> {
  try {
    const imported = readOtherStacks(directory, pulumi.getStack(), findKind(type));
    // A preview knows the id of a resource that exists or is adopted. One that fails has an error of its own.
    const isNew = await Promise.all(
      imported.map(async ({ address }) => {
        const id = resources.get(address)?.id;
        return id !== undefined && !(await isKnown(id).catch(() => true));
      }),
    );
    const toCreate = imported.filter((_each, index) => isNew[index]);
    if (toCreate.length === 0) return;
    const provider = lookupProvider(opts);
    const account = new Account(currentClient(provider && (await providerSettings(provider))));
    for (const warning of await unclaimedWarnings(account, toCreate)) await pulumi.log.warn(warning);
  } catch (error) {
    // A preview of new resources needs no credential, so an account that cannot be read must not fail it.
    if (!(error instanceof UserError)) throw error;
  }
}
