import * as z from "zod";
import { BROWSER_PATTERN, BROWSER_TOOLSET, BUILT_IN_PATTERN, BUILT_IN_TOOLSET } from "../../model/permissions/toolbox";
import { equalTo, unset, withReplyKeys } from "../reply-keys";
import { argumentsOf, filled, filledText, httpUrl, object, prefixedId, text } from "../schema";
import type { fields } from "./definition";

export { crossCheck } from "./rules";

const permissionPolicy = object({ type: z.enum(["always_allow", "always_ask", "always_deny"]) })
  .nullish()
  .describe("Whether a call runs unasked, waits for approval, or is refused.");

const configs = z
  .array(object({ name: filled, enabled: z.boolean().nullish(), permissionPolicy }))
  .nullish()
  .describe("Exceptions for single tools.");

const defaultConfig = object({ enabled: z.boolean().nullish(), permissionPolicy })
  .nullish()
  .describe("The policy of the tools that have none of their own.");

const names = z.array(z.string()).nullish();

// Without `abort`, zod would treat this form as the closest match and report its other errors.
const dated = (pattern: RegExp): z.ZodString => z.string().regex(pattern, { abort: true });

const tool = z.union(
  [
    object({
      type: dated(BUILT_IN_PATTERN),
      enabledTools: names.describe("The only built-in tools granted. Omit it to grant all, and those added later."),
      disallowedTools: names.describe("Built-in tools that are hidden and denied."),
      configs,
      defaultConfig,
    }),
    object({
      type: z.literal("mcp_toolset"),
      mcpServerName: filled,
      permissionPolicy: permissionPolicy.describe("The policy of the server's tools that have none of their own."),
      configs,
      defaultConfig,
    }),
    object({
      type: z.literal("custom"),
      name: z.string().regex(/^[\w-]{1,128}$/, { error: "is not a tool name. Use 1 to 128 letters, digits, _ or -." }),
      description: filled,
      inputSchema: z.record(z.string(), z.unknown()).describe('A JSON Schema whose type is "object".'),
    }),
    object({ type: dated(BROWSER_PATTERN) }),
    object({ type: z.literal("raw"), wire: z.looseObject({ type: filled }) }),
  ],
  {
    error:
      `is not a known tool. Give an object whose type is ${BUILT_IN_TOOLSET}, mcp_toolset, custom or ` +
      `${BROWSER_TOOLSET}, or make a newer one a raw entry (in a program, tools.raw()).`,
  },
);

const agentId = prefixedId("agent_", "an agent");

const NO_VERSION = 'is not a version. Give a number or "latest".';

const member = z.union(
  [
    agentId,
    object({
      type: z.literal("agent"),
      id: agentId,
      version: z
        .union([z.int().min(1), z.string().regex(/^([1-9]\d*|latest)$/, { error: NO_VERSION })], { error: NO_VERSION })
        .nullish(),
      name: z.string().nullish(),
    }),
    object({ type: z.literal("self") }),
    object({ type: z.literal("advisor"), model: filled }),
  ],
  {
    error:
      "is not a roster entry. Give an Agent (in a file, { $ref: agents/<stem> }), an id, or an object whose type is agent, self or advisor.",
  },
);

const args = argumentsOf<typeof fields>({
  name: filledText(256).describe("The name shown in the console."),
  model: z
    .union(
      [
        filled,
        object({
          id: filled,
          effort: z.enum(["none", "low", "medium", "high", "xhigh", "max"]).nullish(),
          contextWindow: z.int().min(1).nullish(),
        }),
      ],
      { error: 'must name a model. Give its id, such as "auto", or an object with an id.' },
    )
    .describe("A model's id, or an object with its id and options."),
  description: text(2048).nullish().describe("What the agent is for."),
  system: text(100_000).nullish().describe("The system prompt."),
  tools: z.array(tool).max(128).nullish().describe("What the agent may do. With none, it has no tools at all."),
  mcpServers: z
    .array(object({ name: filledText(255), type: z.enum(["url", "http"]).nullish(), url: httpUrl }))
    .max(20)
    .nullish()
    .describe("MCP servers, reached over streamable HTTP."),
  skills: z
    .array(
      object({
        type: z.enum(["custom", "qoder"]),
        skillId: filled,
        version: z
          .string()
          .regex(/^(\d*|latest)$/, { error: 'is not a skill version. Give its digits as a string, or "latest".' })
          .nullish(),
      }),
    )
    .nullish()
    .describe("The skills that the agent may load."),
  multiagent: object({ type: z.literal("coordinator"), agents: z.array(member).min(1) })
    .nullish()
    .describe("The agents to which this one may delegate."),
});

const replyKeys = { type: equalTo("agent"), archived: unset, archivedAt: unset, defaultEnvironment: unset };

export const schema = withReplyKeys(args, replyKeys);
