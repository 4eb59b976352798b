import { asObject, isObject, textsIn } from "./json";
import { memo } from "./memo";
import { oneLine } from "./text";
import { loadTokenFinder } from "./tokens";

/** These keys contain enumerations, or the names of tools and servers. Previews show them even in a secret field. */
const PUBLIC_KEYS = new Set(["type", "enabledTools", "disallowedTools", "mcpServerName", "access"]);
const LISTS_WITH_PUBLIC_NAMES = new Set(["tools", "mcpServers", "configs"]);
/** Below these keys the user chooses the keys, so a `type` there may contain anything. */
const FREE_FORM_KEYS = new Set(["metadata", "inputSchema", "environmentVariables"]);

export const hasFreeFormKeys = (key: string): boolean => FREE_FORM_KEYS.has(key);

/** Whether the value under `name`, in an object or a list's entry under `parentKey`, is never secret. */
export const isPublicKey = (name: string, parentKey: string): boolean =>
  PUBLIC_KEYS.has(name) || (name === "name" && LISTS_WITH_PUBLIC_NAMES.has(parentKey));

/** Lists the texts that must stay hidden if `value` is secret. `key` is the name of the field that holds it. */
export function secretTextsIn(value: unknown, key = ""): string[] {
  if (typeof value === "string" || FREE_FORM_KEYS.has(key)) return textsIn(value);
  if (Array.isArray(value)) return value.flatMap((item) => secretTextsIn(item, key));
  return Object.entries(asObject(value))
    .filter(([name]) => !isPublicKey(name, key))
    .flatMap(([name, child]) => secretTextsIn(child, name));
}

/** Pulumi marks a field as secret if any part is. These parts name other things, and a report is no use without them. */
const NAMING_KEY = /^(id|.*Ids?|version|secretName|allowedHosts|mountPath|access)$/;

/** Like `secretTextsIn`, but lists only the texts to mask in reports about other fields and objects too. */
export function distinctSecretsIn(value: unknown, key = ""): string[] {
  const withoutNames = (item: unknown, at: string): unknown => {
    if (Array.isArray(item)) return item.map((entry) => withoutNames(entry, at));
    if (!isObject(item) || FREE_FORM_KEYS.has(at)) return NAMING_KEY.test(at) ? undefined : item;
    // A repository's token makes its URL secret as well.
    const entries = Object.entries(item).filter(([name]) => !(name === "url" && "authorizationToken" in item));
    return Object.fromEntries(entries.map(([name, child]) => [name, withoutNames(child, name)]));
  };
  return secretTextsIn(withoutNames(value, key), key).flatMap((text) => [text, ...urlTokens(text)]);
}

/** Gives the parts of a URL that may be a credential on their own: its password, and long runs of letters and digits. */
export function urlTokens(text: string): string[] {
  if (!URL.canParse(text)) return [];
  const { username, password, pathname, searchParams } = new URL(text);
  const isToken = (part: string): boolean => part.length >= 16 && /\d|[a-z][A-Z]/.test(part);
  return [password, ...[username, ...pathname.split("/"), ...searchParams.values()].filter(isToken)].filter(Boolean);
}

/** This many characters in a row from anywhere in a secret are masked, since a service may quote only a part. */
const MIN_MIDDLE = 12;
/** A start or an end of this length is masked too, since truncation leaves one. It is one more than "https://". */
const MIN_EDGE = 9;
/** A shorter secret counts only as a whole word. Otherwise the secret "e" would leave nothing to read. */
const MIN_INSIDE_WORD = 6;

/** Masks each secret in a service's message, whole or in part, whether it is plain, JSON-escaped or URL-encoded. */
export function maskSecrets(text: string, secrets: readonly string[]): string {
  // The text is indexed and the secrets are scanned, since the secrets may come to megabytes.
  const unmatched = new Set(middles(text));
  const pieces = new Set<string>();
  for (const spelling of spellings(secrets)) {
    pieces.add(spelling.slice(0, MIN_EDGE)).add(spelling.slice(-MIN_EDGE));
    for (const middle of middles(spelling)) if (unmatched.delete(middle)) pieces.add(middle);
  }
  return mask(text, pieces, "[redacted]");
}

/** Masks the secrets that someone pasted into a plain field. Parts and short secrets stay, so a diff is readable. */
export function maskWholeSecrets(text: string, secrets: readonly string[]): string {
  return mask(text, spellings(secrets.filter(({ length }) => length >= MIN_INSIDE_WORD)), "[secret]");
}

/** Replaces each secret in a text with "[secret]". */
export type Masker = (text: string) => string;

/**
 * Gives a function that masks these secrets, and whatever has the form of a key or token. Mask a text before it is
 * cut, wrapped or split into the lines of a diff, since a part of a token is not recognised. A set of secrets may grow
 * afterwards.
 */
export async function loadMasker(secrets: readonly string[] | ReadonlySet<string>): Promise<Masker> {
  const findTokens = await loadTokenFinder();
  const spelled = new Map<string, string[]>();
  return (text) => {
    // A capability such as mcp:<server>/* spells a slash in the server's name as %2F.
    const pieces = spellings([...new Set([text, text.replaceAll("%2F", "/")])].flatMap(findTokens));
    for (const secret of secrets) {
      if (secret.length < MIN_INSIDE_WORD) continue;
      for (const piece of memo(spelled, secret, () => spellings([secret])))
        if (text.includes(piece)) pieces.push(piece);
    }
    return mask(text, pieces, "[secret]");
  };
}

/** A report's own words are under these keys. They stay, or the secret "deployment" would make it unreadable. */
const WORD_KEYS = new Set(["report", "kind", "type", "status", "outcome", "severity", "code", "level", "result"]);

/** Masks a key of a map, such as a capability. A report's own keys, such as `managedBy`, stay. */
export const maskKey = (key: string, masker: Masker): string =>
  /^[a-z]{1,12}([A-Z][a-z]+)*$/.test(key) ? key : masker(key);

/** Copies a report with every text masked, the keys of its maps included. */
export function maskReport<T>(report: T, masker: Masker): T {
  const masked = new Map<string, string>();
  const maskText = (text: string): string => memo(masked, text, () => masker(text));
  const visit = (value: unknown, key: string): unknown => {
    if (typeof value === "string") return WORD_KEYS.has(key) && /^[a-z_ -]*$/i.test(value) ? value : maskText(value);
    if (Array.isArray(value)) return value.map((item) => visit(item, key));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [maskKey(name, maskText), visit(item, name)]),
    );
  };
  return visit(report, "") as T;
}

/** Masks an error in place, so that it keeps its class and its other properties. */
export function maskError(error: unknown, masker: Masker): unknown {
  if (!(error instanceof Error)) return error;
  return Object.assign(error, { message: masker(error.message), stack: error.stack && masker(error.stack) });
}

/** Runs `work`, and masks the report that it gives or the error that it throws. It gets the masker for anything else. */
export async function withMasking<T>(secrets: readonly string[], work: (masker: Masker) => Promise<T>): Promise<T> {
  const masker = await loadMasker(secrets);
  try {
    return maskReport(await work(masker), masker);
  } catch (error) {
    throw maskError(error, masker);
  }
}

/** Returns a test of whether a text contains one of the secrets whole, in any spelling. */
export function secretFinder(secrets: readonly string[]): (text: string) => boolean {
  const pieces = spellings(secrets);
  return (text) => pieces.some((piece) => !occurrences(text, piece).next().done);
}

function mask(text: string, pieces: Iterable<string>, replacement: string): string {
  const hidden = new Uint8Array(text.length);
  for (const piece of pieces) for (const start of occurrences(text, piece)) hidden.fill(1, start, start + piece.length);
  if (!hidden.includes(1)) return text;
  return text.replace(/[^]/g, (character, at: number) => (!hidden[at] ? character : hidden[at - 1] ? "" : replacement));
}

function spellings(secrets: readonly string[]): string[] {
  const json = (text: string): string => JSON.stringify(text).slice(1, -1);
  // Go's JSON encoder also escapes these three.
  const goJson = (text: string): string => json(text).replace(/[<>&]/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`);
  // The round trip replaces unpaired surrogates, on which the encoder throws.
  const url = (text: string): string => encodeURIComponent(Buffer.from(text).toString());
  const escaped = secrets
    .map((secret) => secret.trim())
    .flatMap((plain) => [
      plain,
      json(plain),
      json(json(plain)),
      goJson(plain),
      url(plain),
      url(json(plain)),
      plain.replaceAll("/", "%2F"),
    ]);
  return [...new Set([...escaped, ...escaped.map(oneLine)])].filter(Boolean);
}

function* middles(text: string): Generator<string> {
  for (let start = 0; start + MIN_MIDDLE <= text.length; start++) yield text.slice(start, start + MIN_MIDDLE);
}

function* occurrences(text: string, piece: string): Generator<number> {
  const isShortWord = piece.length < MIN_INSIDE_WORD && /^[a-z\d]+$/i.test(piece);
  for (let start = text.indexOf(piece); start >= 0; start = text.indexOf(piece, start + 1)) {
    if (!isShortWord || isWholeWord(text, start, start + piece.length)) yield start;
  }
}

function isWholeWord(text: string, start: number, end: number): boolean {
  // An escape such as `%22` or `\n` ends in a letter or a digit, but is no part of the word that follows it.
  const before = text.slice(Math.max(0, start - 6), start).replace(/(%[\da-f]{2}|\\u[\da-f]{4}|\\[a-z])$/i, " ");
  return !/[a-z\d]$/i.test(before) && !/[a-z\d]/i.test(text.charAt(end));
}
