import { isObject } from "./json";
import { readingsOf } from "./readings";

const MASK = "[redacted]";
/** A run this long from anywhere in a value is an echo of it: a service may quote only a part. */
const RUN = 12;
/** So is a start or an end this long, which is what truncation leaves. One more than "https://". */
const EDGE = 9;
/** A shorter value counts only as a whole word, or a metadata value of "e" would leave nothing to read. */
const WORD = 6;
const MAX_KEPT = 20_000;
/** How far past the cut to read, so that a value which straddles it is still recognised. */
const LOOK_AHEAD = 1000;

/** Keys whose values are enumerations or the names of tools and servers, which are never secret. */
const STRUCTURAL_KEYS = new Set(["type", "enabled_tools", "disallowed_tools", "mcp_server_name"]);
const LISTS_OF_NAMED = new Set(["tools", "mcp_servers", "configs"]);
/** Keys below which the user chooses the keys, so that a `type` there may hold anything. */
const FREE_FORM_KEYS = new Set(["metadata", "input_schema", "environment_variables"]);

type Span = [start: number, end: number];

/**
 * Masks in a service's text every string found at any depth of `sent`: whole or in part, plain or escaped.
 * Only the first 20,000 characters are kept.
 */
export function scrub(text: string, sent: unknown[]): string {
  const values = [...new Set(stringsIn(sent).map((value) => value.trim()))].filter((value) => value !== "");
  const readings = readingsOf(text.slice(0, MAX_KEPT + LOOK_AHEAD));
  const runs = sharedRuns(
    readings.map((reading) => reading.text),
    values,
  );
  const ends = values.flatMap((value) => [value.slice(0, EDGE), value.slice(-EDGE)]);
  const pieces = new Set([...runs, ...ends]);

  const hidden = new Uint8Array(MAX_KEPT);
  for (const reading of readings) {
    for (const piece of pieces) {
      for (const [start, end] of occurrences(reading.text, piece)) {
        hidden.fill(1, reading.origins[start], reading.origins[end]);
      }
    }
  }
  return text
    .slice(0, MAX_KEPT)
    .split("")
    .map((character, index) => (!hidden[index] ? character : hidden[index - 1] ? "" : MASK))
    .join("");
}

/** The parts of a request body that may be secret. The rest stays readable, as in "unknown tool name 'Foo'". */
export function confidentialIn(value: unknown, parentKey = ""): unknown[] {
  if (Array.isArray(value)) return value.flatMap((item) => confidentialIn(item, parentKey));
  if (!isObject(value)) return [value];
  return Object.entries(value).flatMap(([key, child]) => {
    if (STRUCTURAL_KEYS.has(key) || (key === "name" && LISTS_OF_NAMED.has(parentKey))) return [];
    return FREE_FORM_KEYS.has(key) ? [child] : confidentialIn(child, key);
  });
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** The runs found both in a text and in a value. The texts are indexed, since the values may come to megabytes. */
function sharedRuns(texts: string[], values: string[]): string[] {
  const unseen = new Set(texts.flatMap((text) => [...runsOf(text)]));
  const shared: string[] = [];
  for (const value of values) {
    for (const run of runsOf(value)) if (unseen.delete(run)) shared.push(run);
  }
  return shared;
}

function* runsOf(text: string): Generator<string> {
  for (let start = 0; start + RUN <= text.length; start++) yield text.slice(start, start + RUN);
}

function* occurrences(text: string, piece: string): Generator<Span> {
  const splitsWord = (index: number) => index > 0 && /^[a-z\d]{2}$/i.test(text.slice(index - 1, index + 1));
  for (let start = text.indexOf(piece); start >= 0; start = text.indexOf(piece, start + 1)) {
    const end = start + piece.length;
    if (piece.length >= WORD || !(splitsWord(start) || splitsWord(end))) yield [start, end];
  }
}
