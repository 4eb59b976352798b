// The form of qoder.rules.yaml. Editors read it as `pulumi-qoder/rules.schema.json`.
import * as z from "zod";
import { HOST_PATTERN, NOT_A_HOST } from "../../access/rules/checks";
import { builtInTools } from "../../access/tools/built-in-tools";
import type { JsonObject } from "../../core/json";
import { filled, object } from "../../kinds/schema";

const capability = filled.meta({ examples: [...builtInTools, "mcp:github/*", "browser", "delegate"] });
const host = z.string().regex(HOST_PATTERN, { error: NOT_A_HOST });
const DATE = "is not a date. Write it as year, month and day, like 2027-03-31.";

const deny = object({
  can: capability.optional().describe("A capability, as in Bash. mcp:github/* is any tool of that server."),
  unasked: z.boolean().optional().describe("Counts only what needs no approval."),
  reaches: host.optional().describe("A host, a pattern such as *.example.com, or `any` for no limit on hosts."),
  holds: filled.optional().describe("A variable's name, a server's host, a vault's name or id, or a credential's id."),
});

const requirements = object({
  at_most: z
    .array(capability)
    .optional()
    .describe("The only capabilities allowed. * is every built-in, and mcp:crm/* every tool of that server."),
  budget: z
    .number()
    .positive()
    .optional()
    .describe("Each deployment and session has a budget of at most these credits."),
  models: z.array(filled).optional().describe("The only models allowed, for roster members and advisors too."),
  mcp_hosts: z
    .array(host)
    .optional()
    .describe("The only hosts of MCP servers. *.example.com is each of its subdomains."),
  metadata: z.array(filled).min(1).optional().describe("The metadata keys that each agent and deployment must have."),
  closed_toolsets: z
    .boolean()
    .optional()
    .describe("No toolset may grant a built-in or MCP tool that it does not name."),
});

const rule = object({
  kinds: z
    .array(z.enum(["agent", "deployment", "session"]))
    .min(1)
    .optional()
    .describe("Applies the rule to these kinds only."),
  stacks: z.array(filled).min(1).optional().describe("Applies the rule in these stacks only."),
  labels: z.record(z.string(), filled).optional().describe("Applies the rule to what has all of this metadata."),
  deny: deny.optional().describe("Nothing may meet all of these conditions. They are those of an audit's query."),
  require: requirements.optional().describe("Everything must meet each of these requirements."),
});

const exception = object({
  rule: filled.describe("The name of a rule, or the code of a finding of audit."),
  subject: filled.describe("An address such as agents/release, or an id. Its sessions are covered too."),
  reason: z.string().regex(/\S/, { error: "is empty. Say why this is acceptable." }).describe("Why it is acceptable."),
  expires: z.iso
    .date({ error: ({ input }) => (input == null ? undefined : DATE) })
    .describe("The first day, in UTC, on which it no longer applies."),
});

export const rulesSchema = object({
  $schema: z.string().optional().describe("The JSON Schema for an editor. It is ignored."),
  rules: z
    .record(z.string(), rule)
    .nullish()
    .describe("The most that any agent, deployment or session may do, by name."),
  exceptions: z.array(exception).nullish().describe("The violations and findings that are accepted for a time."),
});

export type RulesFile = z.infer<typeof rulesSchema>;

export const rulesEditorSchema = (): JsonObject => ({
  ...z.toJSONSchema(rulesSchema, { target: "draft-7", io: "input" }),
  title: "The rules file of pulumi-qoder",
  description:
    "qoder.rules.yaml, beside Pulumi.yaml. Each rule has either deny or require, and is judged on effective access. " +
    "A session has the stack and the labels of its agent and of its deployment. This file takes no $var or $file.",
});
