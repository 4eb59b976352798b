import { asList, asObject, asText, hasUnknown, isObject, pick, sortedBy, UNKNOWN } from "../../core/json";
import * as read from "../../core/readers";
import { LIVE_VALUE, supplied } from "../../core/unsupplied";
import type { Parsed, Raw } from "../kind";
import { pruned, reshaped } from "../normalize";
import type { DeploymentSpec } from "./definition";

const REPOSITORY_KEYS = ["url", "mountPath", "checkout"];
const MOUNT_KEYS: Record<string, string[]> = {
  file: ["fileId", "mountPath"],
  memory_store: ["memoryStoreId", "access", "instructions"],
  github_repository: REPOSITORY_KEYS,
  git_repository: REPOSITORY_KEYS,
};

const mapEntries = (list: unknown, convert: (entry: unknown) => unknown): unknown =>
  list === UNKNOWN ? list : asList(list).map(convert);

/** Puts the fields of a declaration or a reply into normal form. */
export function normalizeFields(given: Raw<DeploymentSpec>): Raw<DeploymentSpec> & Parsed<DeploymentSpec> {
  return {
    name: given.name,
    description: given.description,
    agent: reshaped(given.agent, (agent) => pick(agent, ["id", "version"])),
    environmentId: given.environmentId,
    initialEvents: mapEntries(given.initialEvents, normalizeEvent),
    schedule: reshaped(given.schedule, ({ type, expression, timezone }) => ({
      type: type ?? "cron",
      expression: asText(expression).trim().replace(/\s+/g, " "),
      timezone,
    })),
    resources: mapEntries(given.resources, normalizeMount),
    repositoryTokens: normalizeTokens(given.repositoryTokens),
    vaultIds: hasUnknown(given.vaultIds) ? given.vaultIds : [...new Set(asList(given.vaultIds))],
    tunnelId: given.tunnelId,
    environmentVariables: normalizeVariables(given.environmentVariables),
    budget: reshaped(given.budget, ({ type, maxCreditCost }) => ({ type: type ?? "limit", maxCreditCost })),
    paused: given.paused || undefined,
    metadata: given.metadata,
  };
}

/** Older replies give a message's content as a string. */
function normalizeEvent(event: unknown): unknown {
  return reshaped(event, ({ content, ...rest }) => ({
    ...pick(rest, ["type", "description", "rubric", "maxIterations"]),
    content: typeof content === "string" && content !== UNKNOWN ? [{ type: "text", text: content }] : content,
  }));
}

/** A type that is newer than this package is kept whole. A store with no `access` counts as writable. */
function normalizeMount(mount: unknown): unknown {
  return reshaped(mount, (given) => {
    const keys = MOUNT_KEYS[asText(given.type)];
    const access = given.type === "memory_store" ? (given.access ?? "read_write") : given.access;
    return { ...(keys ? pick(given, ["type", ...keys]) : given), access };
  });
}

/** A variable whose value is not supplied keeps the live one. */
function normalizeVariables(variables: unknown): unknown {
  if (!isObject(variables)) return variables;
  const given = Object.entries(variables).filter(([, value]) => value != null);
  return Object.fromEntries(given.map(([name, value]) => [name, supplied(value) ?? LIVE_VALUE]));
}

const readTokens = read.list(read.object({ url: read.text }));

function normalizeTokens(tokens: unknown): unknown {
  if (tokens === UNKNOWN || asList(tokens).some((entry) => entry === UNKNOWN || asObject(entry).url === UNKNOWN)) {
    return UNKNOWN;
  }
  const given = (readTokens(pruned(tokens)) ?? []).filter((entry) =>
    supplied(entry.authorizationToken ?? entry.password),
  );
  return sortedBy(new Map(given.map((entry) => [entry.url, entry])).values(), ({ url = "" }) => url);
}
