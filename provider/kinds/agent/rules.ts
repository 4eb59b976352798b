import { builtInTools } from "../../access/tools/built-in-tools";
import { toolFamily } from "../../access/tools/toolbox";
import { isDeeperThan, MAX_SCHEMA_DEPTH, unpacked } from "../../core/deep-json";
import { asList, asObject, asText, asTexts, isObject, type JsonObject, UNKNOWN } from "../../core/json";
import type { Fault, RuleContext } from "../kind";
import { repeats } from "../schema";
import { crossFieldErrors } from "./cross-field";
import { memberKey, rosterMembers, serverKey, skillKey, toolKey } from "./entries";
import { checkBuiltInToolset, checkMcpToolset } from "./toolset-rules";

const MAX_SCHEMA_BYTES = 65_536;

/** Checks the rules that the schema cannot express. */
export function crossCheck(args: JsonObject, context: RuleContext): Fault[] {
  const entries = (list: unknown): JsonObject[] => asList(list).map(asObject);
  const isKnownToolset = ({ type, mcpServerName }: JsonObject): boolean =>
    !["custom", "raw"].includes(toolFamily(type)) && mcpServerName !== UNKNOWN;
  const toolsets = entries(args.tools).map((tool) => isKnownToolset(tool) && toolKey(tool));
  const members = rosterMembers(args).map(memberKey);
  return [
    ...entries(args.tools).flatMap((tool, i) =>
      [...checkTool(tool, context)].map((fault) => ({ ...fault, path: ["tools", i, ...fault.path] })),
    ),
    ...repeats(toolsets, (i) => ["tools", i], "Join the two toolsets into one."),
    ...repeats(
      entries(args.mcpServers).map(serverKey),
      (i) => ["mcpServers", i, "name"],
      "Give each server its own name.",
    ),
    ...repeats(entries(args.skills).map(skillKey), (i) => ["skills", i, "skillId"], "List each skill once."),
    ...repeats(members, (i) => ["multiagent", "agents", i], "List each member, and an advisor, once."),
    ...crossFieldErrors(args),
  ];
}

function checkTool(tool: JsonObject, context: RuleContext): Iterable<Fault> {
  const family = toolFamily(tool.type);
  if (family === "builtIn") return checkBuiltInToolset(tool, context);
  if (family === "mcp") return checkMcpToolset(tool, context);
  if (family === "custom") return checkCustomTool(tool, context);
  return tool.type === "raw" ? checkRawTool(asObject(unpacked(tool.wire))) : [];
}

function* checkCustomTool(tool: JsonObject, { extraBuiltInTools }: RuleContext): Generator<Fault> {
  const name = asText(tool.name).toLowerCase();
  if ([...builtInTools, ...asTexts(extraBuiltInTools)].some((builtIn) => builtIn.toLowerCase() === name)) {
    yield { path: ["name"], message: "is the name of a built-in tool. Choose another." };
  }
  if (name.startsWith("mcp__")) {
    yield { path: ["name"], message: "starts with mcp__, which is kept for MCP tools. Choose another name." };
  }
  const schema = unpacked(tool.inputSchema);
  if (!isObject(schema)) return;
  if (schema.type !== "object" && schema.type !== UNKNOWN) {
    yield { path: ["inputSchema", "type"], message: 'must be "object". Set it so.' };
  }
  yield* checkSize(schema, ["inputSchema"]);
}

function* checkRawTool(wire: JsonObject): Generator<Fault> {
  if (toolFamily(wire.type) !== "raw") {
    const problem = "is a type that this package knows. Declare it without";
    const fileMessage = `${problem} the raw entry around it.`;
    yield { path: ["wire", "type"], message: `${problem} tools.raw().`, fileMessage };
  }
  yield* checkSize(wire, ["wire"]);
}

function* checkSize(value: JsonObject, path: string[]): Generator<Fault> {
  if (isDeeperThan(value, MAX_SCHEMA_DEPTH)) {
    yield { path, message: `is nested deeper than the limit of ${MAX_SCHEMA_DEPTH} levels. Simplify it.` };
  } else if (Buffer.byteLength(JSON.stringify(value)) > MAX_SCHEMA_BYTES) {
    yield { path, message: `is larger than the limit of ${MAX_SCHEMA_BYTES} bytes of JSON. Shorten it.` };
  }
}
