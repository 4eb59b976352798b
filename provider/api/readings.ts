/** A text with some layers of escaping undone. `origins[i]` is where character `i` began in the text as received. */
export interface Reading {
  text: string;
  origins: number[];
}

interface Escaping {
  pattern: RegExp;
  decode(escape: string): string;
}

const BACKSLASHED: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
/** One UTF-8 character: a lead byte and its continuation bytes. */
const PERCENT = /%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}/gi;

const fromCode = (code: number): string => (code <= 0x10ffff ? String.fromCodePoint(code) : "\ufffd");
const fromPercent = (escape: string): string => Buffer.from(escape.replaceAll("%", ""), "hex").toString();

const ESCAPINGS: Escaping[] = [
  // JSON, and the quoted strings of Go and Python.
  {
    pattern: /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[abfnrtv"'\\/])/g,
    decode: (escape) => {
      const rest = escape.slice(1);
      return rest.length > 1 ? fromCode(parseInt(rest.slice(1), 16)) : (BACKSLASHED[rest] ?? rest);
    },
  },
  // URL paths, and then queries, where a space is "+".
  { pattern: PERCENT, decode: fromPercent },
  {
    pattern: new RegExp(`\\+|${PERCENT.source}`, "gi"),
    decode: (escape) => (escape === "+" ? " " : fromPercent(escape)),
  },
  // HTML.
  {
    pattern: /&(?:amp|lt|gt|quot|apos|#\d{1,7}|#[xX][\da-fA-F]{1,6});/g,
    decode: (escape) => ENTITIES[escape.slice(1, -1)] ?? fromCode(Number(`0${escape.slice(2, -1)}`)),
  },
];

/** A quoted value, in a JSON error, on a gateway's HTML page. */
const MAX_LAYERS = 3;

/**
 * The text itself, and each different text that it may be an escaped form of. Encoders disagree on which characters
 * to escape, so decoding what came back finds echoes that encoding what we sent would miss.
 */
export function readingsOf(text: string): Reading[] {
  const found = new Map([[text, { text, origins: Array.from({ length: text.length + 1 }, (_, index) => index) }]]);
  for (let layer = 0; layer < MAX_LAYERS; layer++) {
    for (const reading of [...found.values()]) {
      for (const escaping of ESCAPINGS) {
        const decoded = undo(escaping, reading);
        if (!found.has(decoded.text)) found.set(decoded.text, decoded);
      }
    }
  }
  return [...found.values()];
}

function undo(escaping: Escaping, { text, origins }: Reading): Reading {
  const runs: number[][] = [];
  let end = 0;
  const decoded = text.replace(escaping.pattern, (escape: string, start: number) => {
    const plain = escaping.decode(escape);
    runs.push(origins.slice(end, start), Array<number>(plain.length).fill(origins[start]!));
    end = start + escape.length;
    return plain;
  });
  return { text: decoded, origins: [...runs, origins.slice(end)].flat() };
}
