import * as z from "zod";
import { asList, asObject, hasUnknown, jsonEqual, type JsonObject, UNKNOWN } from "../../core/json";
import * as read from "../../core/readers";
import type { Fault } from "../kind";
import { equalTo, objectKeys, readOnly, withReplyKeys } from "../reply-keys";
import { argumentsOf, byType, filled, filledText, httpUrl, object, prefixedId, variableName } from "../schema";
import { type fields, TOKEN_KEY_BY_TYPE } from "./definition";
import { isKept } from "./omitted";
import { cronFault, zoneFault } from "./schedule";

const fileId = prefixedId("file_", "a file").describe("The uploaded file.");
const message = {
  content: z
    .array(byType({ text: { text: filled.describe("The text.") } }))
    .min(1)
    .describe("The message, in blocks of text."),
};

const event = byType({
  "user.message": message,
  "system.message": message,
  "user.define_outcome": {
    description: filled.describe("The goal."),
    rubric: byType({ text: { content: filled.describe("The rubric as text.") }, file: { fileId } }).describe(
      "How the result is judged.",
    ),
    maxIterations: z.int().min(1).nullish().describe("How many attempts the agent may make."),
  },
});

const mountPath = filled.nullish().describe("Where it appears. Without it, Qoder chooses.");
const repository = {
  url: httpUrl.describe("The repository's URL, with no token in it."),
  mountPath,
  checkout: byType({
    branch: { name: filled.describe("The branch's name.") },
    commit: { sha: filled.describe("The commit's hash.") },
  })
    .nullish()
    .describe("The branch or commit to check out."),
};

// The class has taken the tokens out. They are named here so that the error for a misspelt one can suggest it.
const resource = byType({
  file: { fileId, mountPath },
  memory_store: {
    memoryStoreId: prefixedId("memstore_", "a memory store").describe("The store to mount."),
    access: z
      .enum(["read_only", "read_write"])
      .nullish()
      .describe("Whether the agent may change the memories. The default is read_write."),
    instructions: z.string().nullish().describe("Tells the agent how to use the store."),
  },
  github_repository: {
    ...repository,
    authorizationToken: z.null().optional().describe("A token that can read the repository. It must be a `$var`."),
  },
  git_repository: {
    ...repository,
    password: z.null().optional().describe("A password or token that can read the repository. It must be a `$var`."),
  },
});

/** A string in which `findFault` finds nothing wrong. */
const checked = (findFault: (text: string) => string | undefined): z.ZodString =>
  z.string().superRefine((text, context) => {
    const message = findFault(text);
    if (message) context.addIssue(message);
  });

const schedule = withReplyKeys(
  object({
    type: z.literal("cron").nullish().describe("The only type there is."),
    expression: checked(cronFault).describe("Five cron fields, such as 0 2 * * 1-5."),
    timezone: checked(zoneFault).describe("An IANA time zone, such as UTC or Asia/Shanghai."),
  }),
  { upcomingRunsAt: readOnly, lastRunAt: readOnly },
);

const args = argumentsOf<typeof fields>({
  name: filledText(256).describe("The name in the console. The default is the file's stem."),
  description: z.string().nullish().describe("What the deployment is for."),
  agent: object(
    {
      type: z.literal("agent").nullish().describe("The only type there is."),
      id: prefixedId("agent_", "an agent").describe("The agent's id."),
      version: z.int().min(1).describe("The version to run."),
    },
    "must be pinned. Give an Agent, or { id, version }.",
  ).describe("The agent to run. A `$ref` pins it to its version, and follows it in the same apply."),
  environmentId: prefixedId("env_", "an environment").describe("The environment in which it runs."),
  initialEvents: z.array(event).min(1).max(50).describe("The events with which each run starts, in order."),
  schedule: schedule.nullish().describe("When it runs. Without a schedule it runs only when started by hand."),
  resources: z.array(resource).nullish().describe("The files, memory stores and repositories that each run gets."),
  vaultIds: z
    .array(prefixedId("vault_", "a vault"))
    .max(50)
    .nullish()
    .describe("The vaults whose credentials each run can use."),
  tunnelId: prefixedId("tnl_", "an MCP tunnel")
    .nullish()
    .describe("The MCP tunnel for its sessions. Without it, one set elsewhere is kept."),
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
    .nullish()
    .describe(
      "Variables for each run. Qoder shows them, so keep secrets in a vault. While the adopt file lists the deployment, a `$var` with no value keeps the live one.",
    ),
  budget: object({
    type: z.literal("limit").nullish().describe("The only type there is."),
    maxCreditCost: z
      .string()
      .refine((cost) => /^\d{1,12}(\.\d\d?)?$/.test(cost) && Number(cost) > 0, {
        error: 'is not an amount. Give a positive one with at most two decimals, as in "12.50".',
      })
      .describe("Credits, with at most two decimals."),
  })
    .nullish()
    .describe("A limit on what a run spends."),
  paused: z.boolean().nullish().describe("Stops scheduled runs."),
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
