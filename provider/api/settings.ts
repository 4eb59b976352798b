import { UserError } from "../model/errors";
import { isLoopback } from "./address";
import { parseJson } from "./json";

/** Reads one config key, named without its `qoder:` prefix. Lists may arrive as JSON text, and numbers as text. */
export type ConfigSource = (key: string) => unknown;
export type Env = Readonly<Record<string, string | undefined>>;

/** `source` is the config key or the variable that held the credential, for messages. */
export type Credential =
  | { kind: "token"; token: string; source: string }
  | { kind: "serviceAccount"; key: string; authUrl: string; source: string };

export interface CatalogSettings {
  catalogUrl: string;
  timeoutSeconds: number;
}

export interface Settings extends CatalogSettings {
  /** Normalised, with no trailing slash, so that two spellings of one address compare equal. */
  baseUrl: string;
  dialect: "merge" | "replace";
  credential: Credential | undefined;
  extraBuiltInTools: string[];
  betaHeaders: string[];
}

const REGIONS = {
  global: { baseUrl: "https://api.qoder.com/api/v1/cloud", authUrl: "https://openapi.qoder.sh" },
  cn: { baseUrl: "https://api.qoder.com.cn/api/v1/cloud", authUrl: "https://openapi.qoder.com.cn" },
};
const CATALOG_URL = "https://app.snorbe.deskrex.ai/api/v1";
const DEFAULT_TIMEOUT_SECONDS = 30;
const MAX_TIMEOUT_SECONDS = 3600;

/** A value and the place where it was set. Messages name the place alone: a token may be pasted into any of them. */
interface Given {
  source: string;
  value: unknown;
}

/** Config wins over the environment. A value that loses is never looked at, so it cannot fail a run either. */
export function resolveSettings(config: ConfigSource, env: Env): Settings {
  const { configured, inherited } = lookups(config, env);
  const region = (given: Given | undefined) => given && REGIONS[oneOf(given, ["global", "cn"])];

  const baseUrl =
    credentialUrl(configured("baseUrl")) ??
    region(configured("region"))?.baseUrl ??
    credentialUrl(inherited("QODER_BASE_URL")) ??
    (region(inherited("QODER_REGION")) ?? REGIONS.global).baseUrl;

  const authUrl = () =>
    credentialUrl(configured("authUrl")) ??
    region(configured("region"))?.authUrl ??
    credentialUrl(inherited("QODER_OPENAPI_BASE_URL")) ??
    // A key belongs to one region, so an address that is a region's own says where to exchange it.
    Object.values(REGIONS).find((known) => known.baseUrl === baseUrl)?.authUrl ??
    (region(inherited("QODER_REGION")) ?? REGIONS.global).authUrl;

  const token = (given: Given | undefined): Credential | undefined =>
    given && { kind: "token", token: bearer(given), source: given.source };
  const serviceAccount = (given: Given | undefined): Credential | undefined =>
    given && { kind: "serviceAccount", key: bearer(given), authUrl: authUrl(), source: given.source };

  const dialect = configured("dialect") ?? inherited("QODER_DIALECT");
  return {
    baseUrl,
    dialect: dialect ? oneOf(dialect, ["merge", "replace"]) : "merge",
    credential:
      token(configured("token")) ??
      serviceAccount(configured("serviceAccountKey")) ??
      token(inherited("QODER_ACCESS_TOKEN") ?? inherited("QODER_PAT")) ??
      serviceAccount(inherited("QODER_SA_KEY")),
    ...resolveCatalogSettings(config, env),
    extraBuiltInTools: names(configured("extraBuiltInTools")),
    betaHeaders: names(configured("betaHeaders")),
  };
}

/** The part of the settings that the catalog needs. It is another vendor's, so no Qoder setting is read. */
export function resolveCatalogSettings(config: ConfigSource, env: Env): CatalogSettings {
  const { configured, inherited } = lookups(config, env);
  const catalogUrl = configured("catalogUrl") ?? inherited("SNORBE_BASE_URL");
  const timeout = configured("timeoutSeconds") ?? inherited("QODER_TIMEOUT_SECONDS");
  return {
    catalogUrl: catalogUrl ? normalised(webUrl(catalogUrl)) : CATALOG_URL,
    timeoutSeconds: timeout ? seconds(timeout) : DEFAULT_TIMEOUT_SECONDS,
  };
}

/** Whether a text can follow "Bearer " in a header. */
export function isBearerToken(value: unknown): value is string {
  return typeof value === "string" && /^[\x21-\x7e]+$/.test(value);
}

function lookups(config: ConfigSource, env: Env) {
  const given = (source: string, raw: unknown): Given | undefined => {
    const value = typeof raw === "string" ? raw.trim() : raw;
    // CI systems set a variable to "" when its secret is missing.
    return value === undefined || value === null || value === "" ? undefined : { source, value };
  };
  return {
    configured: (key: string) => given(`qoder:${key}`, config(key)),
    inherited: (name: string) => given(name, env[name]),
  };
}

function oneOf<const T extends string>({ source, value }: Given, choices: T[]): T {
  const choice = choices.find((each) => each === value);
  if (choice) return choice;
  throw new UserError(`${source} must be ${choices.map((each) => `"${each}"`).join(" or ")}.`);
}

function bearer({ source, value }: Given): string {
  if (isBearerToken(value)) return value;
  throw new UserError(
    `${source} holds a space, a line break or another character that cannot be sent in a header. ` +
      `Copy it again from the Qoder console, on one line and without "Bearer".`,
  );
}

function seconds({ source, value }: Given): number {
  const number = typeof value === "string" ? Number(value) : value;
  if (typeof number === "number" && number > 0 && number <= MAX_TIMEOUT_SECONDS) return number;
  throw new UserError(`${source} must be a number of seconds above 0 and at most ${MAX_TIMEOUT_SECONDS}, such as 30.`);
}

function names(given: Given | undefined): string[] {
  if (!given) return [];
  const list = typeof given.value === "string" ? parseJson(given.value) : given.value;
  const isName = (item: unknown): item is string => typeof item === "string" && /^\w[\w.-]*$/.test(item);
  if (Array.isArray(list) && list.every(isName)) return [...new Set(list)];
  throw new UserError(
    `${given.source} must be a list of names made of letters, digits, "_", "." and "-". ` +
      `Set one with: pulumi config set --path '${given.source}[0]' NAME`,
  );
}

function webUrl({ source, value }: Given): URL {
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

/** An address that is sent a credential. */
function credentialUrl(given: Given | undefined): string | undefined {
  if (!given) return undefined;
  const url = webUrl(given);
  if (url.protocol === "http:" && !isLoopback(url)) {
    throw new UserError(`${given.source} would send your credential unencrypted. Use https, or http to loopback.`);
  }
  return normalised(url);
}

function normalised(url: URL): string {
  return url.origin + url.pathname.replace(/\/+$/, "");
}
