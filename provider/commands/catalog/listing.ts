import { builtInTools } from "../../access/tools/built-in-tools";
import { fetchCatalog } from "../../api/catalog";
import { asUserError, UserError } from "../../core/errors";
import { asText } from "../../core/json";
import { refuseUnknownNames } from ".";
import type { CatalogRequest } from "./types";

/** What `catalog` prints with no option. */
export interface CatalogListing {
  format: 1;
  report: "catalog";
  mode: "list";
  lists: {
    source: "built-in" | "snorbe" | "mcp";
    name: string;
    origin?: string;
    /** Why Snorbe could not be read. `tools` then has only its locked entries. */
    reason?: string;
    tools: { name: string; description?: string }[];
  }[];
}

/** Lists the tools that an agent can be given. It asks Snorbe, and no MCP server. */
export async function listCatalogs(
  request: Pick<CatalogRequest, "lock" | "only" | "catalogUrl" | "timeoutSeconds" | "env">,
): Promise<CatalogListing> {
  const { lock, only, env } = request;
  refuseUnknownNames(
    only,
    lock.servers.map(({ name }) => name),
  );
  const lists: CatalogListing["lists"] = lock.servers
    .filter(({ name }) => only.length === 0 || only.includes(name))
    .map(({ name, origin, tools }) => ({
      ...{ source: "mcp", name, origin },
      tools: tools.map((tool) => ({ name: tool.name, description: asText(tool.description) })),
    }));
  if (only.length === 0) {
    const live = await fetchCatalog(request, { env }).catch(asUserError);
    const [entries, reason] = live instanceof UserError ? [lock.snorbe, live.message] : [live];
    lists.unshift(
      { source: "built-in", name: "Qoder", tools: builtInTools.map((name) => ({ name })) },
      {
        source: "snorbe",
        name: "Snorbe",
        reason,
        tools: entries.map(({ id, description }) => ({ name: id, description })),
      },
    );
  }
  return { format: 1, report: "catalog", mode: "list", lists };
}
