import * as pulumi from "@pulumi/pulumi";
import { catalogDigest, type CatalogEntry, fetchCatalog } from "../../api/catalog";
import { UserError } from "../../core/errors";
import { checkOptions, TEXT, TEXT_LIST } from "../../core/options";
import { escapeReservedKeys } from "../../core/reserved-keys";
import { printable } from "../../core/text";
import { currentCatalogSettings, lookupProvider, PerRun, providerSettings } from "../resources/connection";
import { INVOKE_OPTIONS } from "./source";
import type { LookupOptions } from "./types";

/** One tool in Snorbe's catalog. */
export interface CatalogTool {
  /** Snorbe's name for the tool, such as `search`. It is not the name of a Qoder tool. */
  id: string;
  /** A label for people, such as `Web Search`. */
  displayName: string;
  /** `research`, `generation`, `hitl`, `agent_integration`, `internal`, or one that Snorbe has added since. */
  category: string;
  /** What the tool does. */
  description: string;
  /** When Snorbe's own agent picks the tool. */
  trigger?: string;
  /** Its main parameters, as prose: not a schema. */
  inputs?: string;
  /** The modes in which it can run. */
  modes?: string[];
  /** The steps of its workflow, in order. */
  flow?: string[];
  /** The stream events that it emits. */
  sseEvents?: string[];
  /** The vendor's remarks. */
  notes?: string;
  /** Fields newer than this package are kept as they came. */
  [field: string]: unknown;
}

/** A selection from the catalog. */
export interface ToolCatalog {
  /** The selected tools, sorted by id. */
  tools: CatalogTool[];
  /**
   * A hash of every field of the selected tools. It ignores the order of tools, keys, `modes` and `sseEvents`. Pass it as
   * `expectDigest` to pin them.
   */
  digest: string;
}

export interface GetToolCatalogArgs {
  /** Selects the tools of one category. A category with no tool is an error. */
  category?: string;
  /** Selects these tools. An id that is not in the catalog, or not in `category`, is an error. */
  ids?: string[];
  /** Fails unless the selection has this `digest`, so that a change by the vendor is reviewed before it is applied. */
  expectDigest?: string;
}

export interface GetToolCatalogOutputArgs {
  /** Selects the tools of one category. A category with no tool is an error. */
  category?: pulumi.Input<string | undefined>;
  /** Selects these tools. An id that is not in the catalog, or not in `category`, is an error. */
  ids?: pulumi.Input<pulumi.Input<string>[] | undefined>;
  /** Fails unless the selection has this `digest`, so that a change by the vendor is reviewed before it is applied. */
  expectDigest?: pulumi.Input<string | undefined>;
}

const catalogs = new PerRun<Promise<CatalogEntry[]>>();

/**
 * Reads the public tool catalog of Snorbe, another vendor's research agent, at `qoder:catalogUrl`. Its ids are not the
 * names of Qoder's tools, which are in `builtInTools`. It is fetched once per run, in previews too, and is never sent a token.
 *
 * A selection by `category` grows when Snorbe adds a tool. To review that first, set `expectDigest`: `""` prints the first
 * digest. An entry with no id, or two different entries with one id, is an error. A missing `displayName` reads as the id.
 *
 * @example
 * const { tools } = await qoder.getToolCatalog({ category: "research" });
 * new qoder.Agent("researcher", { model: "ultimate", tools: tools.map((tool) => qoder.tools.fromCatalog(tool)) });
 */
export async function getToolCatalog(args: GetToolCatalogArgs = {}, opts?: LookupOptions): Promise<ToolCatalog> {
  const types = { category: TEXT, ids: TEXT_LIST, expectDigest: TEXT };
  checkOptions("getToolCatalog", args, types, "For outputs, use getToolCatalogOutput.");
  checkOptions("getToolCatalog", opts ?? {}, INVOKE_OPTIONS);
  const provider = lookupProvider(opts);
  const settings = provider ? await providerSettings(provider) : currentCatalogSettings();
  const tools = select(await catalogs.get(settings.catalogUrl, () => fetchCatalog(settings)), args);
  const digest = catalogDigest(tools);
  if (args.expectDigest !== undefined && args.expectDigest !== digest) {
    throw refusal(
      `the selected tools have the digest ${digest}, not the one in expectDigest. ` +
        "Preview without expectDigest to review what changed, then set it to the new digest.",
    );
  }
  // Each caller gets a copy, so that its edits never reach another.
  return { tools: escapeReservedKeys(structuredClone(tools)), digest };
}

/** `getToolCatalog` for arguments that may be outputs, and for programs that cannot `await`. */
export function getToolCatalogOutput(
  args: GetToolCatalogOutputArgs = {},
  opts?: LookupOptions,
): pulumi.Output<ToolCatalog> {
  return pulumi
    .all([pulumi.output(args), lookupProvider(opts)?.qoderSettings])
    .apply(([known]) => getToolCatalog(known, opts));
}

const refusal = (reason: string): UserError => new UserError(printable(`getToolCatalog: ${reason}`));
const listed = (names: string[]): string => [...new Set(names)].map((name) => JSON.stringify(name)).join(", ");

function select(all: CatalogEntry[], { category, ids }: GetToolCatalogArgs): CatalogEntry[] {
  const offered = all.filter((tool) => category === undefined || tool.category === category);
  // An empty selection would quietly take every catalog tool away from an agent.
  if (category !== undefined && offered.length === 0) {
    const categories = all.map((tool) => tool.category).sort();
    throw refusal(`no tool has the category ${listed([category])}. The categories are: ${listed(categories)}.`);
  }
  if (!ids) return offered;

  const offeredIds = offered.map((tool) => tool.id);
  const missing = ids.filter((id) => !offeredIds.includes(id));
  if (missing.length > 0) {
    const place = category === undefined ? "the catalog" : `the category ${listed([category])}`;
    throw refusal(`ids names ${listed(missing)}, which ${place} does not have. It has: ${listed(offeredIds)}.`);
  }
  return offered.filter((tool) => ids.includes(tool.id));
}
