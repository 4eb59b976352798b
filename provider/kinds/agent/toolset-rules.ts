import { builtInTools, standardToolName } from "../../access/tools/built-in-tools";
import { declaredDefault, POLICIES, policyLevel } from "../../access/tools/toolset";
import { asList, hasUnknown, type JsonObject, UNKNOWN } from "../../core/json";
import * as read from "../../core/readers";
import type { Fault, RuleContext, Spell } from "../kind";
import { repeats } from "../schema";

// These rules refuse toolsets that Qoder may read as granting more than was meant. Paths start at the toolset.

const NOT_HONOURED = "is false, which Qoder is not known to honour.";

const readConfig = read.object({ name: read.text });

/** An entry of the wrong type becomes an empty one, so that each fault has its entry's position. */
const readToolset = read.object({
  enabledTools: read.list(read.text, ""),
  disallowedTools: read.list(read.text, ""),
  configs: read.list(readConfig, {}),
  defaultConfig: readConfig,
});

type Toolset = read.Result<typeof readToolset>;
type Config = read.Result<typeof readConfig>;

const configsIn = ({ configs = [] }: Toolset): Config[] => configs;
const enabledConfigs = (toolset: Toolset): Config[] => configsIn(toolset).filter((c) => c.enabled === true);

export function* checkBuiltInToolset(given: JsonObject, context: RuleContext): Generator<Fault> {
  const toolset = readToolset(given);
  const { spell = String } = context;
  yield* checkConfigs(toolset, spell);
  if (toolset.defaultConfig?.enabled === false) {
    yield { path: ["defaultConfig", "enabled"], message: `${NOT_HONOURED} ${allowListRemedy(toolset, spell)}` };
  }
  yield* checkLists(toolset, spell);
  for (const key of ["enabledTools", "disallowedTools"]) {
    for (const [i, name] of asList(given[key]).entries()) yield* checkName(name, [key, i], context);
  }
  for (const [i, { name }] of configsIn(toolset).entries()) yield* checkName(name, ["configs", i, "name"], context);
}

export function* checkMcpToolset(given: JsonObject, { spell = String }: RuleContext): Generator<Fault> {
  const toolset = readToolset(given);
  const { permissionPolicy, defaultConfig } = toolset;
  yield* checkConfigs(toolset, spell);
  for (const [i, { name = "" }] of configsIn(toolset).entries()) yield* checkMcpName(name, ["configs", i, "name"]);
  if (defaultConfig?.enabled === false) {
    let message = `${NOT_HONOURED} Remove ${spell("defaultConfig")}, and give the toolset ${spell("permissionPolicy")}: { type: "always_deny" }.`;
    if (enabledConfigs(toolset).some((config) => policyLevel(config) === undefined)) {
      const intended = POLICIES[declaredDefault(toolset) === "ask" ? "ask" : "allow"];
      message += ` Then give each enabled config that has no policy ${spell("permissionPolicy")}: { type: "${intended}" }.`;
    }
    yield { path: ["defaultConfig", "enabled"], message };
  }
  const [own, inConfig] = [policyLevel(toolset), policyLevel(defaultConfig)];
  if (own && inConfig && own !== inConfig && !hasUnknown([permissionPolicy, defaultConfig])) {
    const message = `differs from the toolset's own ${spell("permissionPolicy")}, and both set the same default. Remove the one that you do not mean.`;
    yield { path: ["defaultConfig", "permissionPolicy"], message };
  }
}

/** Qoder compares names exactly, so a denial of `delete_*` or `mcp__github__delete_repo` would deny nothing. */
function* checkMcpName(name: string, path: PropertyKey[]): Generator<Fault> {
  const quoted = JSON.stringify(name.slice(0, 128));
  if (name.includes("*") && name !== "*") {
    const problem = `${quoted} matches no tool, because Qoder takes no patterns. Name each tool in full. To deny all the others,`;
    const fileMessage = `${problem} name only those to grant, as in tools: mcp__<server>__<tool>.`;
    yield { path, message: `${problem} name only those to grant, as in tools.mcp(server, { allow }).`, fileMessage };
  } else if (name.includes("mcp__")) {
    const own = JSON.stringify(/.*mcp__.+?__(.{1,128})$/s.exec(name)?.[1]) ?? "the server spells it";
    yield {
      path,
      message: `${quoted} matches no tool, because a server's tools have no mcp__ prefix. Write it as ${own}.`,
    };
  }
}

function* checkConfigs(toolset: Toolset, spell: Spell): Generator<Fault> {
  const names = configsIn(toolset).map(({ name }) => name);
  yield* repeats(names, (i) => ["configs", i, "name"], "Give each tool one config.");
  const message = `is not a wildcard. Remove this config, and set the policy for all tools in ${spell("defaultConfig.permissionPolicy")}.`;
  for (const [i, name] of names.entries()) if (name === "*") yield { path: ["configs", i, "name"], message };
}

/** Says how to write `defaultConfig.enabled: false` as an allow-list. */
function allowListRemedy(toolset: Toolset, spell: Spell): string {
  const enabled = [...(toolset.enabledTools ?? []), ...enabledConfigs(toolset).map(({ name = "" }) => name)].filter(
    Boolean,
  );
  const names = [...new Set(enabled.map((name) => standardToolName(name.slice(0, 64))))];
  if (hasUnknown(names)) return `Remove this key, and list the tools to grant in ${spell("enabledTools")}.`;
  if (names.length > 0) return `Remove this key, and write ${spell("enabledTools")}: ${JSON.stringify(names)}.`;
  return `Remove the toolset to grant no built-in tool, or remove this key and list the tools to grant in ${spell("enabledTools")}.`;
}

function* checkLists(toolset: Toolset, spell: Spell): Generator<Fault> {
  const { enabledTools: enabled = [], disallowedTools: disallowed = [] } = toolset;
  const allowed = enabled.filter((name) => name !== "" && name !== UNKNOWN);
  // Taking the only tool off an allow-list would grant every tool, so that case needs another remedy.
  const remedy = (usual: string, toGrant: string): string =>
    enabled.length > 1 ? usual : `Remove the toolset to grant no built-in tool, or ${toGrant} to grant it.`;

  if (toolset.enabledTools?.length === 0) {
    const message =
      "is empty, which Qoder reads as every built-in tool. List the tools to grant, remove the toolset to grant " +
      `none, or remove ${spell("enabledTools")} to grant all.`;
    yield { path: ["enabledTools"], message };
  }
  yield* repeats(enabled, (i) => ["enabledTools", i], "List each tool once.");
  yield* repeats(disallowed, (i) => ["disallowedTools", i], "List each tool once.");
  for (const [i, name] of disallowed.entries()) {
    const message = `is in ${spell("enabledTools")} too. ${remedy("Keep it in one list.", `take it out of ${spell("disallowedTools")}`)}`;
    if (allowed.includes(name)) yield { path: ["disallowedTools", i], message };
  }
  for (const [i, config] of configsIn(toolset).entries()) {
    const path = ["configs", i, "enabled"];
    const listed = allowed.includes(config.name ?? "");
    if (config.enabled === false && listed) {
      const message = `is false for a tool in ${spell("enabledTools")}. ${remedy("Take it off that list.", "remove this config")}`;
      yield { path, message };
    }
    if (config.enabled === true && !listed && allowed.length > 0 && !hasUnknown([enabled, config.name])) {
      const message = `enables a tool that is not in ${spell("enabledTools")}. Add the tool to that list, or remove this config.`;
      yield { path, message };
    }
  }
}

/** The names that the Qoder IDE's subagent files use, with the built-in that does the same. */
const IDE_NAMES = new Map([
  ["grep_code", "Grep"],
  ["run_in_terminal", "Bash"],
]);

function checkName(name: unknown, path: PropertyKey[], { extraBuiltInTools }: RuleContext): Fault[] {
  const known = [...builtInTools, ...(extraBuiltInTools === "any" ? [] : extraBuiltInTools)];
  if (typeof name !== "string" || name === UNKNOWN || known.includes(name)) return [];
  if (name.startsWith("mcp__")) {
    const problem = `${JSON.stringify(name.slice(0, 64))} is a tool of an MCP server, and this toolset has only built-ins.`;
    const fileMessage = `${problem} Remove it here, and give that server's mcp_toolset a config, as in configs: [{ name: <tool>, enabled: false }].`;
    return [
      {
        path,
        message: `${problem} Name it in tools.mcp(server, { allow, ask, deny }), without its prefix.`,
        fileMessage,
      },
    ];
  }
  const spelling = IDE_NAMES.get(name) ?? standardToolName(name, known);
  if (spelling === name && extraBuiltInTools === "any") return [];
  const remedy =
    spelling === name
      ? `Use one of ${builtInTools.join(", ")}, or add a newer one to the config key qoder:extraBuiltInTools.`
      : `Write it as ${spelling}.`;
  return [{ path, message: `${JSON.stringify(name.slice(0, 64))} is not a built-in tool. ${remedy}` }];
}
