import { asObject, textsIn } from "./json";
import { oneLine } from "./text";
import { loadTokenFinder } from "./tokens";

/** These keys hold enumerations, or the names of tools and servers. Previews show them even in a secret field. */
const PUBLIC_KEYS = new Set(["type", "enabledTools", "disallowedTools", "mcpServerName", "access"]);
const LISTS_WITH_PUBLIC_NAMES = new Set(["tools", "mcpServers", "configs"]);
/** Below these keys the user chooses the keys, so a `type` there may hold anything. */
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
 * cut, wrapped or split into the lines of a diff, since a part of a token is not recognised.
 */
export async function loadMasker(secrets: readonly string[]): Promise<Masker> {
  const findTokens = await loadTokenFinder();
  const known = spellings(secrets.filter(({ length }) => length >= MIN_INSIDE_WORD));
  return (text) => mask(text, [...known, ...spellings(findTokens(text))], "[secret]");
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
    .flatMap((plain) => [plain, json(plain), json(json(plain)), goJson(plain), url(plain), url(json(plain))]);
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
