import { z } from "zod";
import type { Account } from "../store/account";
import { invalid } from "../store/errors";
import { anyObject, httpUrl, nonEmpty, parse } from "../store/validation";
import { agents } from "./agents";
import { environments } from "./environments";
import { files } from "./files";
import { memoryStores } from "./memory-stores";
import { vaults } from "./vaults";

export const textBlocks = z.array(z.strictObject({ type: z.literal("text"), text: nonEmpty() })).min(1);

export const outcomeEvent = z.strictObject({
  type: z.literal("user.define_outcome"),
  description: nonEmpty(),
  rubric: z.discriminatedUnion("type", [
    z.strictObject({ type: z.literal("text"), content: nonEmpty() }),
    z.strictObject({ type: z.literal("file"), file_id: nonEmpty() }),
  ]),
  max_iterations: z.int().positive().optional(),
});

export const initialEvent = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.enum(["user.message", "system.message"]),
    content: textBlocks,
  }),
  outcomeEvent,
]);

const mount_path = nonEmpty().optional();
const repository = {
  url: httpUrl,
  mount_path,
  checkout: z
    .discriminatedUnion("type", [
      z.strictObject({ type: z.literal("branch"), name: nonEmpty() }),
      z.strictObject({ type: z.literal("commit"), sha: nonEmpty() }),
    ])
    .optional(),
};

const resource = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("file"), file_id: nonEmpty(), mount_path }),
  z.strictObject({
    type: z.literal("memory_store"),
    memory_store_id: nonEmpty(),
    access: z.enum(["read_only", "read_write"]).optional(),
    instructions: z.string().optional(),
  }),
  z.strictObject({ type: z.literal("github_repository"), ...repository, authorization_token: nonEmpty().optional() }),
  z.strictObject({ type: z.literal("git_repository"), ...repository, password: nonEmpty().optional() }),
]);

const cost = z.string().refine((credits) => /^\d{1,12}(\.\d\d?)?$/.test(credits) && +credits > 0, {
  message: "must be a positive decimal of at most 12 and 2 digits",
});

/** The fields that say how a session starts. A deployment has them for the sessions of its runs. */
export const sessionFields = z.strictObject({
  agent: z.union([z.string(), anyObject]),
  environment_id: nonEmpty(),
  resources: z.array(resource).optional(),
  vault_ids: z.array(nonEmpty()).max(50).optional(),
  budget: z.strictObject({ type: z.literal("limit"), max_credit_cost: cost }).nullish(),
  tunnel_id: z.string().startsWith("tnl_").nullish(),
});

export function checkReferences(sent: Partial<z.infer<typeof sessionFields>>, account: Account): void {
  if (sent.environment_id) account.referenced(environments, sent.environment_id);
  for (const id of sent.vault_ids ?? []) account.referenced(vaults, id);
  for (const resource of sent.resources ?? []) {
    if (resource.type === "file") account.referenced(files, resource.file_id);
    if (resource.type === "memory_store") account.referenced(memoryStores, resource.memory_store_id);
  }
}

const agentPin = z.strictObject({ id: nonEmpty(), type: z.literal("agent"), version: z.int().positive().optional() });
export type AgentPin = Required<z.infer<typeof agentPin>>;

/** A bare id, or an object without a version, is pinned to the agent's current version. */
export function pinAgent(sent: unknown, account: Account): AgentPin {
  const { id, version } = parse(agentPin, typeof sent === "string" ? { id: sent, type: "agent" } : sent, "agent");
  const latest = account.referenced(agents, id).version;
  if (version && version > latest) throw invalid(`Agent '${id}' has no version ${version}.`);
  return { id, type: "agent", version: version ?? latest };
}

export function checkVariableName(name: string): void {
  if (/^(SERVER_ENDPOINT$|USER_ID$|WORK_DIR$|CAW_|QODER_)/.test(name))
    throw invalid(`Environment variable '${name}' is reserved.`);
}

/** Returns the pairs one to a line, as replies show them. They are sorted, since the service may reorder them. */
export function variableLines(sent: string | null): string {
  const pairs = (sent ?? "").split(/[;\n]/).flatMap((pair) => pair.trimStart() || []);
  for (const pair of pairs) {
    const name = /^([A-Za-z_]\w*)=/.exec(pair)?.[1];
    if (!name) throw invalid("Field 'environment_variables' must hold KEY=VALUE pairs.");
    checkVariableName(name);
  }
  return pairs.sort().join("\n");
}
