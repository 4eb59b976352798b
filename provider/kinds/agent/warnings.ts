import { toolFamily } from "../../access/tools/toolbox";
import { declaredDefault, policyLevel, readTool } from "../../access/tools/toolset";
import { known, knownEntries, type Planned } from "../../core/fields";
import { asList, hasUnknown } from "../../core/json";
import type { Raw, Spell } from "../kind";
import { isOnlyAPath } from "../warnings";
import type { AgentSpec } from "./definition";

/** The vendor raises this limit for some accounts, so only the service can refuse more. */
const USUAL_MAX_SKILLS = 50;

/** Warns about a valid declaration that probably does not do what its author meant. No warning quotes a secret. */
export function* warnings(
  spec: Planned<AgentSpec>,
  secret: readonly string[],
  args: Raw<AgentSpec>,
  spell: Spell = String,
): Generator<string> {
  for (const [i, entry] of (known(known(spec.multiagent)?.agents) ?? []).entries()) {
    const member = known(entry);
    if (member?.type !== "agent" || member.version !== undefined) continue;
    const id = secret.includes("multiagent") || hasUnknown(member.id) ? "" : ` (${member.id})`;
    yield (
      `multiagent.agents[${i}]${id} has no version, so Qoder pins it once, and a tool revoked from it later stays ` +
      'usable through this coordinator. Pass the Agent itself (in a file, { $ref: agents/<stem> }), or set version: "latest".'
    );
  }
  // The normalized spec no longer shows these configs, so they are read from the arguments.
  for (const [i, names] of asList(args.tools).map(enabledButDenied).entries()) {
    if (names.length === 0) continue;
    yield (
      `tools[${i}] denies ${names.join(", ")}, since enabled: true sets no policy and the default is always_deny. ` +
      `To grant a tool, give its config ${spell("permissionPolicy")}: { type: "always_allow" }.`
    );
  }
  const model = typeof spec.model === "object" ? spec.model.id : (spec.model ?? "");
  if (/^(inherit|sonnet|opus|haiku)$/i.test(model)) {
    yield (
      `model is one of Claude Code's names${secret.includes("model") ? "" : ` ("${model}")`}, which Qoder does not ` +
      'have. Use one of your account\'s models, such as "auto" or "ultimate". `pulumi-qoder plan` names them all.'
    );
  }
  if (isOnlyAPath(spec.system)) {
    yield (
      "system is only a file's path, and the agent gets that path as its whole prompt. Give the text itself: read " +
      "the file in the program, or in an agent file write { $file: path }."
    );
  }
  const servers = knownEntries(spec.mcpServers);
  for (const { name } of servers.filter(({ url }) => /\$\{[^{}]*\}/.test(url))) {
    yield (
      `${spell("mcpServers")} has a URL for ${name} that holds \${...}, which is sent as it is written. Build the URL in the ` +
      "program, or in an agent file write the whole URL as { $var: name }. A token belongs in a Credential."
    );
  }
  for (const server of servers) {
    const first = servers.find(({ url }) => url === server.url && !hasUnknown(url));
    if (!first || first === server) continue;
    yield (
      `${spell("mcpServers")} gives ${first.name} and ${server.name} the same URL, so a session gives both one credential, ` +
      "and a tool denied on one may still run through the other. Keep one of them."
    );
  }
  if ((known(spec.skills) ?? []).length > USUAL_MAX_SKILLS) {
    yield `skills has more than ${USUAL_MAX_SKILLS} entries, which Qoder refuses unless your limit was raised.`;
  }
}

/** Lists the tools that have `enabled: true` and no policy, under a default of `always_deny`. */
function enabledButDenied(given: unknown): string[] {
  const toolset = readTool(given) ?? {};
  const isToolset = ["builtIn", "mcp"].includes(toolFamily(toolset.type));
  if (!isToolset || hasUnknown(given) || declaredDefault(toolset) !== "off") return [];
  return (toolset.configs ?? [])
    .filter((config) => config.enabled === true && policyLevel(config) === undefined)
    .map(({ name = "" }) => name);
}
