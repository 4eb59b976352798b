import * as z from "zod";
import { asList, asObject, hasUnknown, type JsonObject, jsonEqual, UNKNOWN } from "../../model/json";
import * as read from "../../model/readers";
import type { Fault } from "../kind";
import { equalTo, objectKeys, readOnly, withReplyKeys } from "../reply-keys";
import { argumentsOf, byType, filled, filledText, httpUrl, object, prefixedId, variableName } from "../schema";
import { type fields, TOKEN_KEY_BY_TYPE } from "./definition";
import { isKept } from "./omitted";
import { cronFault, zoneFault } from "./schedule";

const fileId = prefixedId("file_", "a file");
const message = { content: z.array(byType({ text: { text: filled } })).min(1) };

const event = byType({
  "user.message": message,
  "system.message": message,
  "user.define_outcome": {
    description: filled,
    rubric: byType({ text: { content: filled }, file: { fileId } }),
    maxIterations: z.int().min(1).nullish(),
  },
});

const mountPath = filled.nullish();
const repository = {
  url: httpUrl,
  mountPath,
  checkout: byType({ branch: { name: filled }, commit: { sha: filled } }).nullish(),
};

// The class has taken the tokens out. They are named here so that the error for a misspelt one can suggest it.
const resource = byType({
  file: { fileId, mountPath },
  memory_store: {
    memoryStoreId: prefixedId("memstore_", "a memory store"),
    access: z.enum(["read_only", "read_write"]).nullish(),
    instructions: z.string().nullish(),
  },
  github_repository: { ...repository, authorizationToken: z.null().optional() },
  git_repository: { ...repository, password: z.null().optional() },
});

/** A string in which `findFault` finds nothing wrong. */
const checked = (findFault: (text: string) => string | undefined): z.ZodString =>
  z.string().superRefine((text, context) => {
    const message = findFault(text);
    if (message) context.addIssue(message);
  });

const schedule = withReplyKeys(
  object({ type: z.literal("cron").nullish(), expression: checked(cronFault), timezone: checked(zoneFault) }),
  { upcomingRunsAt: readOnly, lastRunAt: readOnly },
);

const args = argumentsOf<typeof fields>({
  name: filledText(256),
  description: z.string().nullish(),
  agent: object(
    { type: z.literal("agent").nullish(), id: prefixedId("agent_", "an agent"), version: z.int().min(1) },
    "must be pinned. Give an Agent, or { id, version }.",
  ),
  environmentId: prefixedId("env_", "an environment"),
  initialEvents: z.array(event).min(1).max(50),
  schedule: schedule.nullish(),
  resources: z.array(resource).nullish(),
  vaultIds: z.array(prefixedId("vault_", "a vault")).max(50).nullish(),
  tunnelId: prefixedId("tnl_", "an MCP tunnel").nullish(),
  environmentVariables: z
    .record(
      z.string(),
      z
        .string()
        .refine((value) => isKept(value) || !/[;\r\n]/.test(value), {
          error: "holds a ; or a line break, at which Qoder splits. Encode the value.",
        })
        .nullish(),
    )
    .nullish(),
  budget: object({
    type: z.literal("limit").nullish(),
    maxCreditCost: z.string().refine((cost) => /^\d{1,12}(\.\d\d?)?$/.test(cost) && Number(cost) > 0, {
      error: 'is not an amount. Give a positive one with at most two decimals, as in "12.50".',
    }),
  }).nullish(),
  paused: z.boolean().nullish(),
});

export const schema = withReplyKeys(args, {
  ...objectKeys("deployment"),
  status: (status, { paused }) => status === (paused ? "paused" : "active"),
  pausedReason: readOnly,
  upcomingRunsAt: readOnly,
  // These are arguments, which read as "" when they are not set.
  tunnelId: equalTo(""),
  environmentVariables: equalTo(""),
});

const RESERVED = /^(SERVER_ENDPOINT$|USER_ID$|WORK_DIR$|CAW_|QODER_)/;

export function crossCheck(args: JsonObject): Fault[] {
  const variables = Object.keys(asObject(args.environmentVariables)).flatMap((name): Fault[] => {
    const path = ["environmentVariables", name];
    const [issue] = variableName.safeParse(name).error?.issues ?? [];
    if (issue) return [{ path, message: issue.message }];
    return RESERVED.test(name) ? [{ path, message: "is a name that Qoder keeps for itself. Choose another." }] : [];
  });
  return [...variables, ...asList(args.repositoryTokens).flatMap((_entry, index) => tokenFaults(args, index))];
}

const readEntries = read.list(read.record, {});

/** Until they are normalized, the tokens are at the same positions as their repositories. */
function tokenFaults({ resources, repositoryTokens }: JsonObject, index: number): Fault[] {
  const tokens = readEntries(repositoryTokens) ?? [];
  const [entry = {}, type] = [tokens[index], readEntries(resources)?.[index]?.type];
  const first = tokens.find(({ url }) => url === entry.url);
  return Object.entries(TOKEN_KEY_BY_TYPE).flatMap(([owner, key]): Fault[] => {
    const fault = (message: string): Fault[] => [{ path: ["resources", index, key], message }];
    const token = entry[key];
    if (token == null) return [];
    if (typeof token !== "string" || token === "") return fault("is not a token. Give a string, or leave it out.");
    if (type !== owner && type !== UNKNOWN && type !== undefined)
      return fault(`belongs to a ${owner} only. Remove it.`);
    const agrees = jsonEqual(first, entry) || hasUnknown([first, entry]);
    return agrees ? [] : fault("differs from that of an earlier entry with the same url. Give both the same one.");
  });
}
