// Every command takes an object's stem (`researcher`), address (`agents/researcher`), name or id by the rule in this file.
import { diffChars } from "diff/lib/diff/character.js";
import type { QoderClient } from "../api/client";
import { UserError } from "../core/errors";
import { groupBy } from "../core/memo";
import { firstFew } from "../core/render";
import { printable } from "../core/text";
import type { Kind, Observed } from "../kinds/kind";
import { liveNode } from "../kinds/node";
import { Account, withArchived } from "./account";
import type { StackObject } from "./sees-stack";

/** An object that a user may mean. */
export interface Candidate {
  id: string;
  name: string;
  /** Only the stack's own objects have one, such as `agents/researcher`. */
  address?: string;
  archived?: boolean;
  createdAt?: string;
}

export interface Wording {
  /** What is looked for, as in "agent". */
  noun: string;
  /** Tells this name from others of the same command, as in " (number 2 of those given)". */
  which?: string;
}

const stemIn = (address: string): string => address.slice(address.indexOf("/") + 1);

/** Gives the candidates that fit best: by id or address, else the stack's own by stem or name, else any by name. */
export function matchName<T extends Candidate>(given: string, candidates: readonly T[]): T[] {
  // macOS spells the accents in a file's name differently from a keyboard.
  const wanted = given.normalize("NFC");
  const is = (text?: string): boolean => text?.normalize("NFC") === wanted;
  const tests: ((candidate: T) => boolean)[] = [
    ({ id, address }) => is(id) || is(address),
    ({ name, address }) => address !== undefined && (is(stemIn(address)) || is(name)),
    ({ name, archived }) => !archived && is(name),
    ({ name }) => is(name),
  ];
  return tests.map((test) => candidates.filter(test)).find((found) => found.length > 0) ?? [];
}

/** Gives the one candidate that `given` names. The error for none suggests the nearest, and that for several lists them. */
export function pickByName<T extends Candidate>(given: string, candidates: readonly T[], wording: Wording): T {
  const found = matchName(given, candidates);
  if (found.length > 1) throw ambiguousName(found, wording);
  if (found[0]) return found[0];
  throw unknownName(given, candidates, wording);
}

export function ambiguousName(found: readonly Candidate[], { noun, which = "" }: Wording): UserError {
  const describe = ({ id, address, createdAt }: Candidate): string =>
    address ? `${address} (${id})` : createdAt ? `${id} (created ${createdAt})` : id;
  const byAddress = new Set(found.flatMap(({ address }) => address ?? [])).size === found.length;
  return new UserError(
    printable(
      `${found.length} ${noun}s have that name${which}: ${firstFew(found.map(describe), 20).join(", ")}. ` +
        `Give the ${byAddress ? "address" : "id"} of one instead.`,
    ),
  );
}

/** The message does not repeat what was given, which may be a token that was pasted in the wrong place. */
export function unknownName(given: string, candidates: readonly Candidate[], { noun, which = "" }: Wording): UserError {
  const remedy = suggestName(given, candidates) ?? "Check its spelling, the credential and the region.";
  return new UserError(`No ${noun} has that name or id${which}. ${remedy}`);
}

/** Gives "Did you mean ...?" if a candidate's address, stem or name is a typing mistake away. */
export function suggestName(given: string, candidates: readonly Candidate[]): string | undefined {
  const own = candidates.flatMap(({ address, name }) => (address ? [address, stemIn(address), name] : []));
  const spellings = [...new Set([...own, ...candidates.flatMap(({ name, archived }) => (archived ? [] : name))])];
  const typed = given.toLowerCase();
  // An exchange of two letters counts as two edits, and so does a wrong letter.
  const most = typed.length < 4 ? 1 : typed.length < 10 ? 2 : 4;
  for (let maxEditLength = 0; maxEditLength <= most; maxEditLength++) {
    const nearest = spellings.find((spelling) =>
      maxEditLength === 0
        ? spelling.toLowerCase() === typed
        : Math.abs(spelling.length - typed.length) <= maxEditLength &&
          diffChars(spelling.toLowerCase(), typed, { maxEditLength }),
    );
    if (nearest) return printable(`Did you mean ${nearest}?`);
  }
  return undefined;
}

export interface NamedObject extends Candidate {
  kind: Kind;
  live: Observed;
}

/** Gives live objects as candidates, with their addresses if the stack has them. */
export function asCandidates(kind: Kind, objects: Iterable<Observed>, own: readonly StackObject[]): NamedObject[] {
  const addresses = new Map(own.map(({ id, address }) => [id, address]));
  return [...objects].map((live) => {
    const { id, archived, computed } = live;
    const { name } = liveNode(kind, live);
    return { kind, live, id, name, archived, address: addresses.get(id), createdAt: computed.createdAt };
  });
}

/** One account, with the objects that the stack has in it. */
interface Place {
  api: QoderClient;
  objects: readonly StackObject[];
}

/**
 * Finds the one object of these kinds that `given` names, archived or not, in any of the accounts. It lists an account
 * only if `given` is neither an id nor a name in the stack. Objects inside others, such as credentials, are not listed.
 */
export async function findObject<P extends Place>(
  accounts: readonly P[],
  kinds: readonly Kind[],
  given: string,
): Promise<NamedObject & { account: P }> {
  const wording = { noun: kinds.length > 2 ? "object" : kinds.map(({ noun }) => noun).join(" or ") };
  const own = accounts.flatMap((account) =>
    account.objects.filter(({ kind }) => kinds.includes(kind)).map((object) => ({ ...object, account })),
  );
  const named = (account: P, kind: Kind, objects: Observed[]): (NamedObject & { account: P })[] =>
    asCandidates(kind, objects, account.objects).map((candidate) => ({ ...candidate, account }));

  if (matchName(given, own).length > 0) {
    const { account, kind, id, spec, address } = pickByName(given, own, wording);
    const live = await new Account(account.api).get(kind, { id, spec });
    if (live) return named(account, kind, [{ ...live, spec: { ...parentOf(kind, spec), ...live.spec } }])[0]!;
    throw new UserError(
      printable(`${address} is ${id}, which the account does not have. Check the credential and the region.`),
    );
  }

  const listable = kinds.filter(({ remote }) => !remote.parent);
  const kindOfId = listable.find(({ idPrefix }) => given.startsWith(idPrefix));
  for (const account of kindOfId ? accounts : []) {
    const live = await new Account(account.api).get(kindOfId!, { id: given, spec: {} });
    if (live) return named(account, kindOfId!, [live])[0]!;
  }
  const listings = accounts.flatMap((account) =>
    listable.map(async (kind) => named(account, kind, await new Account(account.api).list(kind, withArchived(kind)))),
  );
  // Two credentials may see one workspace.
  const listed = [...groupBy((await Promise.all(listings)).flat(), ({ id }) => id).values()].map(([first]) => first!);
  if (matchName(given, listed).length === 0) throw unknownName(given, [...own, ...listed], wording);
  return pickByName(given, listed, wording);
}

/** A reply need not name the object that contains it. */
const parentOf = ({ remote: { parent } }: Kind, spec: StackObject["spec"]): StackObject["spec"] =>
  parent ? { [parent.field]: spec[parent.field] } : {};
