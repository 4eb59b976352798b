// What the user should check in a file that import wrote. No warning contains a value that may be secret.
import { builtInTools } from "../../access/tools/built-in-tools";
import { readToolbox, toolFamily } from "../../access/tools/toolbox";
import type { Spec } from "../../core/fields";
import { asObject, asText, asTexts, nestedValues, omit, textsIn } from "../../core/json";
import { snakeCase } from "../../core/text";
import { agent } from "../../kinds/agent";
import type { AgentSpec } from "../../kinds/agent/definition";
import { readAgent } from "../../kinds/agent/reply";
import { agentExtras, hasUnsupportedSettings, isReadAsGranted } from "../../kinds/agent/unsupported";
import type { Kind } from "../../kinds/kind";
import { MAX_METADATA_KEYS } from "../../kinds/observe";
import type { LiveObject } from "./folder";
import { followedPins, idsNamedBy, type Links } from "./links";
import { mayHoldSecret } from "./secrets";

/** Warns about a file that was written from `spec`. */
export function specWarnings(kind: Kind, spec: Spec, links: Links, looksSecret: (text: string) => boolean): string[] {
  const { mcpServers = [], skills = [], metadata = {} }: AgentSpec = spec;
  const servers = mcpServers.filter(({ url = "" }) => mayHoldSecret(url));
  const suspect = Object.entries(omit(spec, ["mcpServers"])).filter(([, value]) => textsIn(value).some(looksSecret));
  const vendors = skills.flatMap(({ type, skillId }) => (type === "custom" ? [] : [skillId]));
  const boundIds = [...idsNamedBy(kind, spec), ...asTexts([spec.tunnelId])].filter(
    (id) => !vendors.includes(id) && links.addressOf(id) === undefined,
  );
  const newer = [...readToolbox(spec.tools).builtIn.exceptions.keys()].filter(
    (name) => !(builtInTools as readonly string[]).includes(name),
  );
  const places = [
    ...servers.map(({ name }) => `the URL of MCP server ${name}`),
    ...suspect.map(([field]) => `a text or URL in ${snakeCase(field)}`),
  ];
  return [
    ...places.map((place) => `${place} may hold a secret. If so, make it a { $var: name } before you commit.`),
    ...followedPins(kind, spec, links).flatMap(({ id, address, version }) => {
      const current = links.versions.get(id) ?? version;
      return when(
        version !== current,
        `it pins ${address} at version ${version}, and the current one is ${current}. Changes to that file do not ` +
          "reach this pin. To make it follow the file, remove it from pins in the adopt file.",
      );
    }),
    ...when(
      boundIds.length > 0,
      `it names ${boundIds.join(", ")}, which only this account has. For another account, use { $var: name }.`,
    ),
    ...Object.keys(spec)
      .filter((field) => hasLoneSurrogate(spec[field]))
      .map(
        (field) =>
          `${snakeCase(field)} holds half of a Unicode character (a lone surrogate), which Pulumi cannot carry, so ` +
          "the next apply would change it. Remove or complete the \\ud800 to \\udfff escape in the file.",
      ),
    ...when(newer.length > 0, `add ${newer.join(", ")} to the config key qoder:extraBuiltInTools before you deploy.`),
    ...when(
      Object.keys(metadata).length >= MAX_METADATA_KEYS,
      "its metadata leaves no room for the ownership marker. Remove a key before you deploy it to another account.",
    ),
  ];
}

const hasLoneSurrogate = (value: unknown): boolean =>
  nestedValues(value).some((part) =>
    [asText(part), ...Object.keys(asObject(part))].some((text) => /\p{Cs}/u.test(text)),
  );

/** Warns about settings of the live agent that a file cannot express. */
export function unsupportedSettingWarnings({ kind, reply = {} }: LiveObject): string[] {
  if (kind !== agent) return [];
  const live = readAgent(reply);
  const { tools: liveTools = [] } = live;
  const toolsets = liveTools.filter(({ type }) => toolFamily(type) !== "raw");
  const granted = toolsets.some(isReadAsGranted);
  const extras = Object.keys(agentExtras(reply));
  const tools = liveTools.filter((tool) => toolFamily(tool.type) === "raw" || !isReadAsGranted(tool));
  return [
    ...when(
      granted,
      "a toolset has a setting that Qoder is not known to honour, and the file reads it as a grant. Check tools: " +
        "a copy made from the file may be allowed more than this agent is.",
    ),
    ...when(
      extras.length > 0 || hasUnsupportedSettings({ ...live, tools }),
      `the agent has keys that this package does not know${extras.length > 0 ? ` (${extras.join(", ")})` : ""}. ` +
        "Updates keep them, but the file lacks them, and so does a copy made from it.",
    ),
  ];
}

const when = (condition: boolean, line: string): string[] => (condition ? [line] : []);
