// In `tools` as a map, `catalog: [search]` is `tools.fromCatalog` of the entry in `qoder.lock.json`. Snorbe is not asked.
import { dirname } from "node:path";
import { CATALOG_INPUT_SCHEMA, LOCK_FILE, nearestName } from "../../access/tools/lock";
import { asList, asObject, type JsonObject } from "../../core/json";
import * as read from "../../core/readers";
import { readLock } from "../project/lock";
import type { FileFault } from "../yaml/faults";
import type { Source } from "../yaml/source";

const readCatalog = read.object({ catalog: read.texts });

export const catalogIds = (tools: unknown): string[] => readCatalog(tools)?.catalog ?? [];

const lockedEntries = (file: string): { id: string; description: string }[] => readLock(dirname(file))?.snorbe ?? [];

/**
 * Gives the custom tool of each id, in a file's spelling. An entry that is not locked gets a placeholder, so that
 * `catalog --update` can read the file. Every other reader stops at `catalogFaults`.
 */
export function catalogTools(tools: unknown, file?: string): JsonObject[] {
  const ids = catalogIds(tools);
  const entries = ids.length > 0 && file !== undefined ? lockedEntries(file) : [];
  return ids.map((name) => ({
    type: "custom",
    name,
    description: entries.find(({ id }) => id === name)?.description ?? "Not locked.",
    input_schema: structuredClone(CATALOG_INPUT_SCHEMA),
  }));
}

export function catalogFaults(source: Source): FileFault[] {
  const { file, data } = source;
  if (catalogIds(data.tools).length === 0) return [];
  const locked = lockedEntries(file).map(({ id }) => id);
  return asList(asObject(data.tools).catalog).flatMap((id, index) => {
    if (typeof id !== "string" || locked.includes(id)) return [];
    const nearest = nearestName(id, locked);
    const remedy = nearest ? `Did you mean ${JSON.stringify(nearest)}? If not, run` : "Run";
    const message = `tools.catalog[${index}] is not in ${LOCK_FILE}. ${remedy} \`pulumi-qoder catalog --update\`.`;
    return { file, line: source.findLine(["tools", "catalog", index]), message, needsLocking: true };
  });
}
