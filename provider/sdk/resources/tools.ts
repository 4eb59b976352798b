import * as pulumi from "@pulumi/pulumi";
import { CATALOG_INPUT_SCHEMA } from "../../access/tools/lock";
import { isUniform, type Level, permissionTable, type PermissionTable } from "../../access/tools/table";
import { BROWSER_TOOLSET, BUILT_IN_TOOLSET } from "../../access/tools/toolbox";
import { enforceable, policy, writeBuiltIn, writeMcp } from "../../access/tools/toolset";
import { UserError } from "../../core/errors";
import { isObject } from "../../core/json";
import { ANY, checkOptions, oneOf, orNull, TEXT_LIST } from "../../core/options";
import { printable } from "../../core/text";
import { isPlain } from "./inputs";
import type {
  BrowserToolset,
  BuiltInToolName,
  BuiltInToolset,
  CustomTool,
  CustomToolArgs,
  Grants,
  McpToolset,
  RawTool,
} from "./tool-args";

/**
 * Qoder's own tools, as a **closed** toolset: only `allow` and `ask` are granted. `others` grants the rest too, and
 * `deny` needs it. `others: "allow"` includes the tools that the vendor adds later. `others: "ask"` cannot: it grants
 * today's built-ins, and `VideoGen` only if you name it.
 *
 * @example qoder.tools.builtIn({ allow: ["Read", "Grep"], ask: ["Bash"] })
 * @example qoder.tools.builtIn({ others: "ask", deny: ["Bash"] })
 */
export function builtIn(grants: Grants<BuiltInToolName, "allow" | "ask">): pulumi.Input<BuiltInToolset> {
  return whenKnown(grants, (known) => {
    const table = toPermissionTable("tools.builtIn", known, ["allow", "ask"], "deny");
    if (table.others === "off" && known.deny?.length) {
      throw builderError(
        "tools.builtIn",
        'deny needs others: a closed toolset already denies the rest. Remove deny, or set others to "allow" or "ask".',
      );
    }
    if (table.others === "off" && table.exceptions.size === 0) {
      throw builderError("tools.builtIn", "it grants nothing. List tools in allow or ask, or leave the toolset out.");
    }
    const keys = isUniform(enforceable(table), "off") ? { defaultConfig: policy("off") } : writeBuiltIn(table);
    // A closed list does not need the denied names, but the preview must see them to refuse a misspelt one.
    const denied = [...new Set(known.deny)].sort();
    return { type: BUILT_IN_TOOLSET, ...keys, ...(denied.length > 0 && { disallowedTools: denied }) };
  });
}

/**
 * The tools of one of the agent's `mcpServers`. With an `allow` list the toolset is **closed**: only `allow` and `ask`
 * are granted. Without one, every tool that is not listed runs unasked. `others` sets the level of the rest in both cases.
 *
 * @example qoder.tools.mcp("github", { deny: ["delete_repo"] })
 * @example qoder.tools.mcp("github", { allow: ["get_pull_request"], ask: ["merge_pull_request"] })
 */
export function mcp(
  server: pulumi.Input<string>,
  grants: Grants<string, "allow" | "ask" | "deny"> = {},
): pulumi.Input<McpToolset> {
  return whenKnown(grants, (known) => ({
    type: "mcp_toolset" as const,
    mcpServerName: server,
    ...writeMcp(toPermissionTable("tools.mcp", known, ALL_CHOICES, known?.allow ? "deny" : "allow")),
  }));
}

/** A tool that your own client carries out when the agent calls it. */
export function custom(tool: CustomToolArgs): CustomTool {
  return { ...tool, type: "custom" };
}

/** Lets the agent drive a browser. */
export function browser(...none: []): BrowserToolset {
  // Qoder takes no policy for the browser, so `browser({ ask: true })` must not look as if it set one.
  checkOptions("tools.browser", (none as unknown[])[0] ?? {}, {});
  return { type: BROWSER_TOOLSET };
}

/**
 * Offers an entry of `getToolCatalog` to an agent as a custom tool, which your own client carries out. It is named by
 * its id, and takes one required string, `request`, unless `overrides` says otherwise.
 */
export function fromCatalog(
  tool: pulumi.Input<{ id: string; description: string }>,
  overrides: Partial<Pick<CustomToolArgs, "name" | "inputSchema">> = {},
): CustomTool {
  checkOptions("tools.fromCatalog", overrides, { name: ANY, inputSchema: ANY });
  const { name, inputSchema } = overrides;
  const entry = <T>(read: (known: { id: string; description: string }) => T): pulumi.Input<T> =>
    whenKnown(tool, (known) => {
      if (!isObject(known))
        throw builderError("tools.fromCatalog", "it was given no entry. Pass one of getToolCatalog's tools.");
      return read(known);
    });
  return custom({
    name: name ?? entry(({ id }) => id),
    description: entry(({ description }) => description),
    inputSchema: inputSchema ?? structuredClone(CATALOG_INPUT_SCHEMA),
  });
}

/** A tool of a type newer than this package, in the API's own spelling. It is sent unchanged, and counts as a gain. */
export function raw(wire: pulumi.Input<Record<string, unknown>>): RawTool {
  return { type: "raw", wire };
}

const LEVELS = { allow: "allow", ask: "ask", deny: "off" } as const;
type Choice = keyof typeof LEVELS;
const ALL_CHOICES = Object.keys(LEVELS) as Choice[];

type KnownGrants = Partial<Record<Choice, readonly string[]>> & { others?: Choice };

/** `choices` are the values that `others` may have. */
function toPermissionTable(builder: string, grants: KnownGrants, choices: Choice[], fallback: Choice): PermissionTable {
  const [names, others] = [orNull(TEXT_LIST), orNull(oneOf(...choices))];
  others.expected += `. Leave others out to ${fallback} the rest`;
  checkOptions(builder, grants, { allow: names, ask: names, deny: names, others });

  const levels = new Map<string, Level>();
  for (const key of ALL_CHOICES) {
    for (const name of grants[key] ?? []) {
      if ((levels.get(name) ?? LEVELS[key]) !== LEVELS[key])
        throw builderError(builder, `${name} is in two lists. Keep it in one.`);
      levels.set(name, LEVELS[key]);
    }
  }
  return permissionTable(LEVELS[grants.others ?? fallback], levels);
}

const builderError = (builder: string, reason: string): UserError => new UserError(printable(`${builder}: ${reason}`));

/** Builds at once from plain values, and otherwise once they have resolved. */
function whenKnown<T, R>(input: T, build: (known: pulumi.Unwrap<T>) => R): pulumi.Input<R> {
  return isPlain(input) ? build(input as pulumi.Unwrap<T>) : pulumi.output(input).apply(build);
}
