// An import writes ids for one stack. A stack of another name in the same account would create every object again.
import { basename, dirname } from "node:path";
import { listed } from "../../access/sentences";
import type { Account } from "../../account/account";
import { count } from "../../core/render";
import { printable } from "../../core/text";
import type { Kind } from "../../kinds/kind";
import { adoptFilePath, readEveryStack } from "./adoptions";
import { parseAddress } from "./layout";

/** `file` is the other stack's adopt file, and `ownFile` is the path at which this stack would have its own. */
type ImportedElsewhere = { address: string; id: string; file: string; ownFile: string };

const MAX_NAMED = 5;

export function readOtherStacks(directory: string, stack: string, kind?: Kind): ImportedElsewhere[] {
  // A fault in another stack's file is reported when that stack runs.
  return readEveryStack({ directory, kind }, [])
    .map((entry) => ({ ...entry, ownFile: adoptFilePath(dirname(entry.file), stack) }))
    .filter(({ file, ownFile }) => basename(file) !== basename(ownFile));
}

/** Warns if the objects that a stack is about to create are already in its account, live and without a marker. */
export async function unclaimedWarnings(account: Account, toCreate: ImportedElsewhere[]): Promise<string[]> {
  const wanted = toCreate.flatMap(({ address, id }) => {
    const kind = parseAddress(address)?.kind;
    // An object inside another can be read only through its parent, which is named instead.
    return kind && !kind.remote.parent ? [{ kind, id, spec: {} }] : [];
  });
  const found = await account.getMany(wanted);
  const unclaimed = toCreate.filter(({ id }) => {
    const live = found.get(id);
    return live && !live.archived && !live.marker;
  });
  const files = new Map(unclaimed.map(({ file, ownFile }) => [file, ownFile]));
  return [...files].map(([file, ownFile]) => {
    const addresses = unclaimed.filter((each) => each.file === file).map(({ address }) => address);
    return printable(
      `This stack would create a second copy of ${count(addresses.length, "object")} in this account, imported for ` +
        `another stack: ${listed(addresses, MAX_NAMED)}. If that stack is in use, deploy it ` +
        `instead, or give this one its own account. Otherwise rename ${file} to ${ownFile}, and this stack adopts them.`,
    );
  });
}
