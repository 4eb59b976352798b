// The engine asks the provider about one resource at a time, so the provider's reads would follow one another. The
// command knows every id from the state, and has nothing to do while the program starts. So it reads the objects
// meanwhile, and the provider reads only those that it is not given.
import type { Account } from "../../account/account";
import { pick } from "../../core/json";
import { hasWrappedSecret } from "../../core/pulumi";
import type { Kind } from "../../kinds/kind";
import type { AccountObjects } from "../../records/types";
import { decodeOutputs, type PriorRecord, STATE_HEADER } from "../../state/record";
import type { StackAccounts } from "../engine/accounts";
import type { ExportedState, StateEntry } from "../engine/engine";
import { findKindByType } from "../engine/names";

/** Its record has only what it takes to find the object. */
type Stored = PriorRecord & { kind: Kind; provider?: string };

/** It never fails, since the provider then makes the same read, and reports the error under the resource's name. */
export async function readAhead(accounts: StackAccounts, { resources = [] }: ExportedState): Promise<AccountObjects[]> {
  try {
    const groups = await accounts.group(resources.flatMap(locate));
    const reads = await Promise.allSettled([...groups].map(([account, stored]) => readAccount(account, stored)));
    return reads.flatMap((read) => (read.status === "fulfilled" ? read.value : []));
  } catch {
    return [];
  }
}

function locate({ type, id, outputs = {}, provider, ...entry }: StateEntry): Stored[] {
  const kind = findKindByType(type);
  if (!kind || !id || entry.external || entry.delete || entry.pendingReplacement) return [];
  const needed = pick(outputs, [STATE_HEADER, "version", "updatedAt", kind.remote.parent?.field ?? ""]);
  // The state's secrets may still be encrypted.
  if (hasWrappedSecret(needed)) return [];
  const prior = decodeOutputs(kind, id, needed);
  return prior.header.gone ? [] : [{ ...prior, kind, provider }];
}

async function readAccount(account: Account, stored: Stored[]): Promise<AccountObjects[]> {
  const { baseUrl, betaHeaders, credential } = account.api.settings;
  // Under Pulumi ESC the provider may have settings that the command lacks, and the command's may be for another account.
  const [first, ...rest] = stored.filter(({ header }) => header.address === baseUrl);
  if (!credential || !first || !(await account.isAccountOf(first.kind, first))) return [];
  const found = await account.getMany([first, ...rest]);
  const objects = [...found.values()].map((live) => ({ ...live, reply: undefined }));
  return [{ account: account.api.fingerprint(), betaHeaders, objects }];
}
