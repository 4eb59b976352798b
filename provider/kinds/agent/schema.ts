import * as z from "zod";
import { BROWSER_PATTERN, BROWSER_TOOLSET, BUILT_IN_PATTERN, BUILT_IN_TOOLSET } from "../../access/tools/toolbox";
import { equalTo, unset, withReplyKeys } from "../reply-keys";
import { argumentsOf, filled, filledText, httpUrl, object, prefixedId, text } from "../schema";
import type { fields } from "./definition";

export { crossCheck } from "./rules";

const permissionPolicy = object({
  type: z
    .enum(["always_allow", "always_ask", "always_deny"])
    .describe("The call runs unasked, waits for approval, or is refused."),
})
  .nullish()
  .describe("Whether a call runs unasked, waits for approval, or is refused.");

const configs = z
  .array(
    object({
      name: filled.describe("The tool's name."),
      enabled: z.boolean().nullish().describe("False hides and denies the tool."),
      permissionPolicy,
    }),
  )
  .nullish()
  .describe("Exceptions for single tools.");

const defaultConfig = object({
  enabled: z.boolean().nullish().describe("False is refused, since Qoder is not known to honour it."),
  permissionPolicy,
})
  .nullish()
  .describe("The policy of the tools that have none of their own.");

const names = z.array(z.string()).nullish();

// Without `abort`, zod would treat this form as the closest match and report its other errors.
const dated = (pattern: RegExp): z.ZodString => z.string().regex(pattern, { abort: true });

const tool = z.union(
  [
    object({
      type: dated(BUILT_IN_PATTERN).describe("Which of its forms this is."),
      enabledTools: names.describe(
        "The only built-in tools granted. Omit it to grant all, and those added later. An empty list is refused, since Qoder reads it as all, unless the file is an unedited JSON reply.",
      ),
      disallowedTools: names.describe("Built-in tools that are hidden and denied."),
      configs,
      defaultConfig,
    }),
    object({
      type: z.literal("mcp_toolset").describe("Which of its forms this is."),
      mcpServerName: filled.describe("The name of an entry of `mcp_servers`."),
      permissionPolicy: permissionPolicy.describe("The policy of the server's tools that have none of their own."),
      configs,
      defaultConfig,
    }),
    object({
      type: z.literal("custom").describe("Which of its forms this is."),
      name: z
        .string()
        .regex(/^[\w-]{1,128}$/, { error: "is not a tool name. Use 1 to 128 letters, digits, _ or -." })
        .describe("The custom tool's name."),
      description: filled.describe("Tells the model what the tool does, and when to call it."),
      inputSchema: z.record(z.string(), z.unknown()).describe('A JSON Schema whose type is "object".'),
    }),
    object({ type: dated(BROWSER_PATTERN).describe("Which of its forms this is.") }),
    object({
      type: z.literal("raw").describe("Which of its forms this is."),
      wire: z
        .looseObject({ type: filled.describe("The API's name for the type.") })
        .describe("A tool as the API takes it. It is sent unchanged."),
    }),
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
      type: z.literal("agent").describe("Which of its forms this is."),
      id: agentId.describe("The member's id."),
      version: z
        .union([z.int().min(1), z.string().regex(/^([1-9]\d*|latest)$/, { error: NO_VERSION })], { error: NO_VERSION })
        .nullish()
        .describe("The member's version, or latest. Without it Qoder pins the current one."),
      name: z.string().nullish().describe("Ignored. Replies have the member's name."),
    }),
    object({ type: z.literal("self").describe("Which of its forms this is.") }),
    object({
      type: z.literal("advisor").describe("Which of its forms this is."),
      model: filled.describe("The advisor's model."),
    }),
  ],
  {
    error:
      "is not a roster entry. Give an Agent (in a file, { $ref: agents/<stem> }), an id, or an object whose type is agent, self or advisor.",
  },
);

const args = argumentsOf<typeof fields>({
  name: filledText(256).describe("The name in the console. The default is the file's stem."),
  model: z
    .union(
      [
        filled,
        object({
          id: filled.describe("The model's id."),
          effort: z
            .enum(["none", "low", "medium", "high", "xhigh", "max"])
            .nullish()
            .describe("How much the model reasons."),
          contextWindow: z.int().min(1).nullish().describe("The size of the context, in tokens."),
        }),
      ],
      { error: 'must name a model. Give its id, such as "auto", or an object with an id.' },
    )
    .describe("A model's id, or an object with its id and options."),
  description: text(2048).nullish().describe("What the agent is for."),
  system: text(100_000).nullish().describe("The system prompt."),
  tools: z.array(tool).max(128).nullish().describe("What the agent may do. With none, it has no tools at all."),
  mcpServers: z
    .array(
      object({
        name: filledText(255).describe("The name by which `tools` refers to the server."),
        type: z.enum(["url", "http"]).nullish().describe("Both values mean streamable HTTP."),
        url: httpUrl.describe("The server's address."),
      }),
    )
    .max(20)
    .nullish()
    .describe("MCP servers, reached over streamable HTTP."),
  skills: z
    .array(
      object({
        type: z.enum(["custom", "qoder"]).describe("Whether the skill is the account's own or one of Qoder's."),
        skillId: filled.describe("The skill's id."),
        version: z
          .string()
          .regex(/^(\d*|latest)$/, { error: 'is not a skill version. Give its digits as a string, or "latest".' })
          .nullish()
          .describe("The skill's version, or latest."),
      }),
    )
    .nullish()
    .describe("The skills that the agent may load."),
  multiagent: object({
    type: z.literal("coordinator").describe("The only type there is."),
    agents: z
      .array(member)
      .min(1)
      .describe("The members, up to 20. A `$ref` pins one to its version, and follows it in the same apply."),
  })
    .nullish()
    .describe("The agents to which this one may delegate."),
});

const replyKeys = { type: equalTo("agent"), archived: unset, archivedAt: unset, defaultEnvironment: unset };

export const schema = withReplyKeys(args, replyKeys);
