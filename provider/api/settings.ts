import { createHash } from "node:crypto";
import { isIPv4 } from "node:net";
import { UserError } from "../core/errors";
import { asText, parseJson } from "../core/json";

/** Reads one config key, named without its `qoder:` prefix. Lists may arrive as JSON text, and numbers as text. */
export type ConfigSource = (key: string) => unknown;
export type Env = Readonly<Record<string, string | undefined>>;

/** `source` is the config key or the variable that held the credential, for messages. */
export type Credential =
  | { kind: "token"; token: string; source: string }
  | { kind: "serviceAccount"; key: string; authUrl: string; source: string; scope?: string };

export interface CatalogSettings {
  catalogUrl: string;
  timeoutSeconds: number;
}

export interface Settings extends CatalogSettings {
  /** It is normalized, with no trailing slash, so that two spellings of one address compare equal. */
  baseUrl: string;
  dialect: "merge" | "replace";
  credential: Credential | undefined;
  extraBuiltInTools: string[];
  betaHeaders: string[];
  /** The name of the `qoder.Provider` that these settings belong to, if any. */
  provider?: string;
}

/** The config keys that a `qoder.Provider` adds to its arguments: its name, and the fingerprint of its credential. */
export const PROVIDER_KEY = "provider";
export const FINGERPRINT_KEY = "fingerprint";

const REGIONS = {
  global: { baseUrl: "https://api.qoder.com/api/v1/cloud", authUrl: "https://openapi.qoder.sh" },
  cn: { baseUrl: "https://api.qoder.com.cn/api/v1/cloud", authUrl: "https://openapi.qoder.com.cn" },
};
const CATALOG_URL = "https://app.snorbe.deskrex.ai/api/v1";
const DEFAULT_TIMEOUT_SECONDS = 30;
const MAX_TIMEOUT_SECONDS = 3600;

/** A value and where it was set. Messages never quote the value, since a token may have been pasted there. */
interface Setting {
  source: string;
  value: unknown;
}

/**
 * Config wins over the environment, and a `qoder.Provider` reads no environment at all. An overridden value is never
 * parsed, so it cannot fail a run.
 */
export function resolveSettings(config: ConfigSource, env: Env): Settings {
  const { provider, fromConfig, fromEnv } = settingReaders(config, env);
  const region = (setting: Setting | undefined) => setting && REGIONS[parseChoice(setting, ["global", "cn"])];

  const baseUrl =
    parseCredentialUrl(fromConfig("baseUrl")) ??
    region(fromConfig("region"))?.baseUrl ??
    parseCredentialUrl(fromEnv("QODER_BASE_URL")) ??
    (region(fromEnv("QODER_REGION")) ?? REGIONS.global).baseUrl;

  const authUrl = () =>
    parseCredentialUrl(fromConfig("authUrl")) ??
    region(fromConfig("region"))?.authUrl ??
    parseCredentialUrl(fromEnv("QODER_OPENAPI_BASE_URL")) ??
    // A key belongs to one region, so a region's own base URL also selects that region's token exchange.
    Object.values(REGIONS).find((known) => known.baseUrl === baseUrl)?.authUrl ??
    (region(fromEnv("QODER_REGION")) ?? REGIONS.global).authUrl;

  const token = (setting: Setting | undefined): Credential | undefined =>
    setting && { kind: "token", token: parseToken(setting), source: setting.source };
  const serviceAccount = (setting: Setting | undefined): Credential | undefined =>
    setting && { kind: "serviceAccount", key: parseToken(setting), authUrl: authUrl(), source: setting.source };

  const dialect = fromConfig("dialect") ?? fromEnv("QODER_DIALECT");
  return {
    baseUrl,
    dialect: dialect ? parseChoice(dialect, ["merge", "replace"]) : "merge",
    credential:
      token(fromConfig("token")) ??
      serviceAccount(fromConfig("serviceAccountKey")) ??
      token(fromEnv("QODER_ACCESS_TOKEN") ?? fromEnv("QODER_PAT")) ??
      serviceAccount(fromEnv("QODER_SA_KEY")),
    ...resolveCatalogSettings(config, env),
    extraBuiltInTools: parseNames(fromConfig("extraBuiltInTools")),
    betaHeaders: parseNames(fromConfig("betaHeaders")),
    ...(provider && { provider }),
  };
}

/** The catalog belongs to another vendor, so this reads neither Qoder's address nor its credential. */
export function resolveCatalogSettings(config: ConfigSource, env: Env): CatalogSettings {
  const { fromConfig, fromEnv } = settingReaders(config, env);
  const catalogUrl = fromConfig("catalogUrl") ?? fromEnv("SNORBE_BASE_URL");
  const timeout = fromConfig("timeoutSeconds") ?? fromEnv("QODER_TIMEOUT_SECONDS");
  return {
    catalogUrl: catalogUrl ? normalizeUrl(parseUrl(catalogUrl)) : CATALOG_URL,
    timeoutSeconds: timeout ? parseSeconds(timeout) : DEFAULT_TIMEOUT_SECONDS,
  };
}

/** Gives the token or the service account's key, so that it can be masked. */
export const credentialTexts = ({ credential }: Settings): string[] =>
  credential ? [credential.kind === "token" ? credential.token : credential.key] : [];

/** Lists every Qoder credential that is set, whether or not it is the one in use. It parses nothing, so it cannot fail. */
export function qoderCredentials(config: ConfigSource, env: Env, provider?: Settings): string[] {
  const given = [config("token"), config("serviceAccountKey"), env.QODER_ACCESS_TOKEN, env.QODER_PAT, env.QODER_SA_KEY];
  return [...given.flatMap((value) => asText(value).trim() || []), ...(provider ? credentialTexts(provider) : [])];
}

/** The token of the MCP server `github` is in QODER_MCP_TOKEN_GITHUB. */
export const mcpTokenVariable = (server: string): string =>
  `QODER_MCP_TOKEN_${server.replace(/[^a-z\d]/gi, "_").toUpperCase()}`;

export const mcpTokens = (env: Env): string[] =>
  Object.entries(env).flatMap(([name, value]) => (name.startsWith(mcpTokenVariable("")) && value?.trim()) || []);

/** Tells whether two runs used one address and credential. Safe in plain state: credentials are long and random. */
export function fingerprintOf({ baseUrl, credential }: Settings): string {
  const secret = credential?.kind === "serviceAccount" ? credential.key : credential?.token;
  return createHash("sha256")
    .update(JSON.stringify(["pulumi-qoder", baseUrl, secret]))
    .digest("hex")
    .slice(0, 16);
}

/** Whether a text can follow "Bearer " in a header. */
export function isBearerToken(value: unknown): value is string {
  return typeof value === "string" && /^[\x21-\x7e]+$/.test(value);
}

/** Whether a URL names this machine. The URL parser has already lower-cased the host and normalised IP forms. */
export function isLoopback({ hostname }: URL): boolean {
  return hostname === "localhost" || hostname === "[::1]" || (isIPv4(hostname) && hostname.startsWith("127."));
}

function settingReaders(config: ConfigSource, env: Env) {
  const setting = (source: string, raw: unknown): Setting | undefined => {
    const value = typeof raw === "string" ? raw.trim() : raw;
    // CI systems set a variable to "" when its secret is missing.
    return value === undefined || value === null || value === "" ? undefined : { source, value };
  };
  const provider = asText(config(PROVIDER_KEY));
  return {
    provider,
    fromConfig: (key: string) => setting(provider ? `the provider ${provider}'s ${key}` : `qoder:${key}`, config(key)),
    fromEnv: (name: string) => (provider ? undefined : setting(name, env[name])),
  };
}

function parseChoice<const T extends string>({ source, value }: Setting, choices: T[]): T {
  const choice = choices.find((each) => each === value);
  if (choice) return choice;
  throw new UserError(`${source} must be ${choices.map((each) => `"${each}"`).join(" or ")}.`);
}

function parseToken({ source, value }: Setting): string {
  if (isBearerToken(value)) return value;
  throw new UserError(
    `${source} holds a space, a line break or another character that cannot be sent in a header. ` +
      `Copy it again from the Qoder console, on one line and without "Bearer".`,
  );
}

function parseSeconds({ source, value }: Setting): number {
  const number = typeof value === "string" ? Number(value) : value;
  if (typeof number === "number" && number > 0 && number <= MAX_TIMEOUT_SECONDS) return number;
  throw new UserError(`${source} must be a number of seconds above 0 and at most ${MAX_TIMEOUT_SECONDS}, such as 30.`);
}

function parseNames(setting: Setting | undefined): string[] {
  if (!setting) return [];
  const list = typeof setting.value === "string" ? parseJson(setting.value) : setting.value;
  const isName = (item: unknown): item is string => typeof item === "string" && /^\w[\w.-]*$/.test(item);
  if (Array.isArray(list) && list.every(isName)) return [...new Set(list)];
  const { source } = setting;
  const how = source.startsWith("qoder:") ? ` Set one with: pulumi config set --path '${source}[0]' NAME` : "";
  throw new UserError(`${source} must be a list of names made of letters, digits, "_", "." and "-".${how}`);
}

function parseUrl({ source, value }: Setting): URL {
  const url = typeof value === "string" && URL.canParse(value) ? new URL(value) : undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    throw new UserError(`${source} must be a whole URL that starts with https://.`);
  }
  // The address is printed in messages and kept in plain state.
  if (url.username || url.password || url.search || url.hash) {
    throw new UserError(`${source} must not hold a user name, a password, a query or a fragment. Remove it.`);
  }
  return url;
}

/** Parses an address that will be sent a credential. */
function parseCredentialUrl(setting: Setting | undefined): string | undefined {
  if (!setting) return undefined;
  const url = parseUrl(setting);
  if (url.protocol === "http:" && !isLoopback(url)) {
    throw new UserError(`${setting.source} would send your credential unencrypted. Use https, or http to loopback.`);
  }
  return normalizeUrl(url);
}

function normalizeUrl(url: URL): string {
  return url.origin + url.pathname.replace(/\/+$/, "");
}

/** Reads `QODER_ON_DRIFT`. A misspelt `keep` must not pass for the default, which undoes most drift. */
export function onDriftIn(env: Record<string, string | undefined>): "keep" | "revert" | undefined {
  const value = env.QODER_ON_DRIFT?.trim() || undefined;
  if (value === undefined || value === "keep" || value === "revert") return value;
  throw new UserError("QODER_ON_DRIFT is neither keep nor revert. Set it to one of those, or unset it.");
}
