import { readServers, toolFamily } from "../../access/tools/toolbox";
import type { Spec } from "../../core/fields";
import { asObject, isObject, type JsonObject, mapValues, nestedValues, omit, pick, textsIn } from "../../core/json";
import { memo } from "../../core/memo";
import { secretFinder, secretTextsIn, urlTokens } from "../../core/secret-texts";
import { snakeCase } from "../../core/text";
import { loadTokenFinder } from "../../core/tokens";
import { LIVE_VALUE } from "../../core/unsupplied";
import type { Kind } from "../../kinds/kind";
import { isSchemaPath, keepsLiveValue } from "../load/shape";
import { resolveReferences } from "../load/template";
import type { Path } from "../yaml/source";
import type { Folder, LiveObject, StackSnapshot } from "./folder";

/** Whether a field is a map whose values read back in plain, although any of them may be a secret. */
export const isVariableMap = (kind: Kind, field: string): boolean => keepsLiveValue(kind, [snakeCase(field), "NAME"]);

/** Whether a value contains a secret, in a text or a key at any depth. */
export type ContainsSecret = (value: unknown) => boolean;

export interface SecretTests {
  containsSecret: ContainsSecret;
  /** Whether a text looks as if it contains a secret. It is a guess, so it leads only to a warning. */
  looksSecret: (text: string) => boolean;
}

/**
 * Finds the stack's secrets, and whatever has the form of a key or token. `older` is a version that is being rolled
 * back to. The state has forgotten its secrets, so they are guessed.
 */
export async function loadSecretFinder(
  { deployed, secrets = [] }: StackSnapshot,
  { files }: Folder,
  older?: { id: string; spec: Spec },
): Promise<ContainsSecret> {
  const findTokens = await loadTokenFinder();
  const candidates = [
    ...secrets,
    ...deployed.flatMap(({ spec, secret }) => secretTextsIn(pick(spec, secret))),
    ...secretTextsIn(pick(older?.spec ?? {}, deployed.find(({ id }) => id === older?.id)?.secret ?? [])),
    ...readServers(older?.spec.mcpServers)
      .map(({ url }) => url)
      .filter(mayHoldSecret),
  ];
  // Pulumi marks a whole field as secret. Names that previews show, and values already plain in a file, are not secrets.
  const names = deployed.flatMap(({ spec }) => {
    const hidden = secretTextsIn(spec);
    return textsIn(spec).filter((text) => !hidden.includes(text));
  });
  const plain = new Set([
    LIVE_VALUE,
    ...names,
    ...textsIn([...files.values()].map(({ args }) => resolveReferences(args, () => undefined))),
  ]);
  const hasStackSecret = secretFinder(
    candidates.filter((text) => !plain.has(text)).flatMap((text) => [text, ...urlTokens(text)]),
  );
  const verdicts = new Map<string, boolean>();
  const isSecret = (text: string): boolean =>
    memo(
      verdicts,
      text,
      () => hasStackSecret(text) || (!plain.has(text) && (findTokens(text).length > 0 || isUrlWithCredential(text))),
    );
  return (value) =>
    nestedValues(value).some((part) =>
      (typeof part === "string" ? [part] : Object.keys(asObject(part))).some(isSecret),
    );
}

/** For a value that is only a URL, such as a server's, a `$var` costs little. So a weak password counts too. */
function isUrlWithCredential(text: string): boolean {
  if (!/^https?:\/\/\S+$/i.test(text) || !URL.canParse(text)) return false;
  const { username, password, search } = new URL(text);
  return Boolean(username || password) || urlTokens(`https://host/${search}`).length > 0;
}

/** Whether a URL has a user name, a query, a fragment, or a token in its path. */
export function mayHoldSecret(url: string): boolean {
  if (!URL.canParse(url)) return true;
  const { username, search, hash } = new URL(url);
  return Boolean(username || search || hash) || urlTokens(url).length > 0;
}

/** These match weak passwords, which look just like examples. Random-looking ones never reach a file. */
const SECRET_PATTERNS = [
  // A literal that is assigned to a name such as API_TOKEN.
  /(token|secret|passw(or)?d|api[_-]?key|access[_-]?key)\w{0,32}["']?\s{0,4}[=:]\s{0,4}["']?[\w+/.~-]{8}/i,
  // A URL with a password.
  /:\/\/[^\s/:@]{0,128}:[^\s/@$]{1,256}@/,
];

/** A shorter value of a variable, such as "production", is likely to appear elsewhere by chance. */
const MIN_VARIABLE_LENGTH = 12;

/** Besides the usual patterns, it looks for the values of the variables that these objects have. */
export function secretGuesser(objects: readonly LiveObject[]): SecretTests["looksSecret"] {
  const values = objects.flatMap(({ kind, spec }) =>
    Object.keys(spec).flatMap((field) => (isVariableMap(kind, field) ? textsIn(spec[field]) : [])),
  );
  const repeatsVariable = secretFinder(values.filter(({ length }) => length >= MIN_VARIABLE_LENGTH));
  return (text) =>
    SECRET_PATTERNS.some((pattern) => pattern.test(text)) ||
    (/^https?:\/\/\S+$/i.test(text) && mayHoldSecret(text)) ||
    repeatsVariable(text);
}

/** A shorter secret may be a word that names or paths have by chance. */
export const MIN_TOKEN_LENGTH = 16;

/** Previews show the names in a toolset, so a short secret such as "Read" does not count there. A pasted token does. */
export const namesSecret = (names: unknown, containsSecret: ContainsSecret): boolean =>
  textsIn(names).some((name) => name.length >= MIN_TOKEN_LENGTH && containsSecret(name));

/** Replaces each secret in a new file's data with a `$var`. */
export function replaceSecrets(
  data: JsonObject,
  containsSecret: ContainsSecret,
  prefix: string,
): { data: JsonObject; paths: Path[] } {
  const paths: Path[] = [];
  const visit = (value: unknown, path: Path): unknown => {
    const isToolset =
      path[0] === "tools" &&
      path.length === 2 &&
      ["builtIn", "mcp"].includes(toolFamily(asObject(value).type)) &&
      !namesSecret(omit(asObject(value), ["type"]), containsSecret);
    const isReference =
      isObject(value) && path[0] !== "tools" && path[0] !== "metadata" && ("$var" in value || "$ref" in value);
    if (isToolset || isReference || !containsSecret(value)) return value;
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index]));
    if (isObject(value) && !containsSecret(Object.keys(value)))
      return mapValues(value, (item, key) => visit(item, [...path, key]));
    paths.push(path);
    return { $var: [prefix, ...path].join(".") };
  };
  return { data: asObject(visit(data, [])), paths };
}

/** A `$var` cannot replace the whole file, the name from which the file's own name is made, or a part of a schema. */
export const allowsVariable = (path: Path): boolean => path.length > 0 && path[0] !== "name" && !isSchemaPath(path);
