import type { Coverage, ForwardStatus, NamedAccount } from "./types";

/** Marks up a name that a user chose, as Markdown must. */
type Quote = (text: string) => string;

const asItIs: Quote = (text) => text;

export function describeAccount({ name, address, fingerprint }: NamedAccount, quote: Quote = asItIs): string {
  return `the account of ${quote(name)} at ${quote(new URL(address).host)} (credential ${fingerprint.slice(0, 8)})`;
}

/**
 * Gives the end of a report's first line, as in "in the account of qoder:token at api.qoder.com (credential 5e1f09ab),
 * for the stack shop/prod. A credential sees one workspace."
 */
export function describeCoverage(coverage: Coverage, quote: Quote = asItIs): string {
  const accounts = coverage.accounts.map((account) => describeAccount(account, quote)).join(" and ");
  const stack = coverage.stack === null ? "with no stack" : `for the stack ${quote(coverage.stack)}`;
  return [`in ${accounts}, ${stack}.`, "A credential sees one workspace.", ...forwardNotes(coverage, quote)].join(" ");
}

const FORWARD_NOTES: [ForwardStatus, string][] = [
  ["unread", "Forward was not read"],
  ["not-checked", "Forward was not checked"],
  ["skipped", "Forward was skipped"],
];

/** Gives a sentence for each way in which Forward was left out. It names the accounts unless it is true of all. */
export function forwardNotes({ accounts }: Coverage, quote: Quote = asItIs): string[] {
  return FORWARD_NOTES.flatMap(([status, note]) => {
    const names = accounts.filter(({ forward }) => forward === status).map(({ name }) => quote(name));
    if (names.length === 0) return [];
    return names.length === accounts.length ? `${note}.` : `${note} for ${names.join(" and ")}.`;
  });
}
