// Recognises keys and tokens by their form, so that one that nobody declared as a secret is still kept out of
// reports, imported files and uploads. The patterns are secretlint's, and ours for the forms that it lacks.

/** Lists the keys, tokens and passwords in a text. Examples such as `sk-...` and `YOUR_TOKEN` are not listed. */
export type TokenFinder = (text: string) => string[];

/** The part of secretlint's rule interface that its scanners use. They are synchronous when the source is text. */
interface Scanner {
  meta: { id: string };
  create(
    context: {
      createTranslator(): (id: string, data: Record<string, string>) => string[];
      report(finding: { message: string[]; range: [number, number] }): void;
    },
    options: { enableIDScanRule: boolean },
  ): { file(source: { content: string }): void };
}

/** The first group of each pattern is the token. It counts only if it looks random. */
const OTHER_FORMS = [
  // Qoder, Snorbe, GitLab, Hugging Face, Stripe, Google, Alibaba Cloud, and the many model vendors that use "sk-".
  /(?<![\w-])((?:pt-|snorbe_|glpat-|hf_|[sr]k_live_|AIza|LTAI|sk-|gh[oprsu]_)[\w-]{16,512})/g,
  // A JSON Web Token, such as the one that a service account's key is exchanged for.
  /(?<![\w-])(eyJ[\w-]{8,2048}\.eyJ[\w-]{8,8192}\.[\w-]{16,2048})/g,
  /\b(?:Bearer|Basic) ([\w+/.~-]{16,2048}={0,2})/g,
  // A literal that is given to a name such as API_TOKEN, in a script, a header or a URL's query.
  /(?:token|secret|passw(?:or)?d|(?:api|access|secret)[_-]?key|[?&](?:key|sig))[\\"']{0,4}\s{0,4}[=:]\s{0,4}[\\"']{0,4}([\w+/.~-]{12,2048}={0,2})/gi,
  // secretlint misses a 1Password token that a slash follows, as in a capability's name.
  /\b(ops_eyJ[a-zA-Z\d+/]{100,2048}={0,2})/g,
  // secretlint skips Ed25519 keys, which are short.
  /(-----BEGIN PRIVATE KEY-----\s{1,64}MC4C[\w+/]{60}\s{1,64}-----END PRIVATE KEY-----)/g,
  // Hosted MCP servers often have their token in the path.
  /\/([\w=-]{16,512})\/(?:mcp|sse)\b/g,
];

/** Words and fillers that mark an example. The last is the start of the sample token of jwt.io. */
const EXAMPLE =
  /(?<![a-z\d])(?:your|my|example|sample|dummy|fake|placeholder|change_?me)(?![a-z\d])|example(?:key)?$|x{6}|\.{3}|[<>]|\*{3}|eyJzdWIiOiIxMjM0NTY3ODkw/i;

/** Loads the patterns. Only code that prints, imports or uploads text calls it, so a program starts without them. */
export async function loadTokenFinder(): Promise<TokenFinder> {
  const { rules } = await import("@secretlint/secretlint-rule-preset-recommend");
  let reported: string[] = [];
  // One rule only obeys `secretlint-disable` comments, with which a text could unmask itself.
  const scanners = (rules as unknown as Scanner[])
    .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
    .map((rule) =>
      rule.create(
        {
          createTranslator: () => (_id, data) => Object.values(data),
          // A range has the token's length, but not always its position.
          report: ({ message, range: [start, end] }) =>
            reported.push(...message.filter((it) => it.length === end - start)),
        },
        { enableIDScanRule: false },
      ),
    );
  const scan = (content: string): string[] => {
    reported = [];
    for (const scanner of scanners) scanner.file({ content });
    const others = OTHER_FORMS.flatMap((form) => [...content.matchAll(form)].map(([, token = ""]) => token));
    return [...reported.flatMap(secretPart), ...others.filter((token) => looksRandom(token) && !EXAMPLE.test(token))];
  };
  return (text) => {
    const spaced = separateWords(text);
    const asWritten = (token: string): string => text.slice(spaced.indexOf(token)).slice(0, token.length);
    return [...new Set([...scan(text), ...(spaced === text ? [] : scan(spaced).map(asWritten))])];
  };
}

/** A token may directly follow an escape such as `\n` or `%22`, or a word of a script that is written without spaces. */
const separateWords = (text: string): string =>
  text.replace(/\\[nrt]|%2[027]|%3D|[^\0-\x7f]/gi, ({ length }) => " ".repeat(length));

/** Narrows what secretlint reports to what must be hidden. Of a URL that is its password: a reviewer needs the host. */
function secretPart(finding: string): string[] {
  if (finding.startsWith("-----BEGIN")) return [finding];
  const password = /:\/\/[^:/\s]+:([^@/\s]+)@/.exec(finding)?.[1];
  // A password of one plain word, as in postgres://postgres:postgres@localhost, is an example or a public default.
  const isWords = /^[a-z_-]+$|^[A-Z_-]+$/.test(password ?? finding);
  return isWords || EXAMPLE.test(password ?? finding) ? [] : [password ?? finding];
}

/** Tells random text from a name such as `base64Payload` or `ACCESS_TOKEN_2`. */
function looksRandom(token: string): boolean {
  const pieces = token.match(/[a-z\d]+/gi) ?? [];
  const runs = token.match(/\d+|[A-Z][a-z]{2,}|[a-z]+|[A-Z]+/g) ?? [];
  const changesCaseOften = runs.length - pieces.length >= pieces.join("").length / 5;
  const isLongAndWordless = (piece: string): boolean =>
    piece.length >= 20 && /\d/.test(piece) && piece.replace(/[A-Z]?[a-z]{3,}/g, "").length > piece.length / 2;
  if (runs.every((run) => /[a-z]{2}/.test(run))) return false;
  return changesCaseOften || pieces.some(isLongAndWordless);
}
