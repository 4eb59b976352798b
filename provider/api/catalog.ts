import { createHash } from "node:crypto";
import { isObject, type JsonObject, stableJson } from "../core/json";
import { TEXT, TEXT_LIST } from "../core/options";
import * as read from "../core/readers";
import { ApiError } from "./errors";
import type { CatalogSettings } from "./settings";
import { Transport, type TransportOptions } from "./transport";

export interface CatalogEntry extends JsonObject {
  id: string;
  displayName: string;
  category: string;
  description: string;
}

/** The documented fields that an entry may lack. A value of another type is dropped, so the published types are true. */
const OPTIONAL_FIELDS = new Map(
  Object.entries({ trigger: TEXT, inputs: TEXT, notes: TEXT, modes: TEXT_LIST, flow: TEXT_LIST, sseEvents: TEXT_LIST }),
);

const readEntry = read.object({ id: read.text, displayName: read.text, category: read.text, description: read.text });

/** Fetches Snorbe's public catalog, sorted by id. Snorbe is another vendor, so it is never sent a credential. */
export async function fetchCatalog(settings: CatalogSettings, options?: TransportOptions): Promise<CatalogEntry[]> {
  const url = new URL(`${settings.catalogUrl}/agent/tools`);
  const checkAddress = "Check qoder:catalogUrl, which ends in /api/v1.";
  const unreadable = (reason: string) => new ApiError(`The tool catalog at ${url.href} ${reason}. ${checkAddress}`);
  const publicRemedy = `The catalog is public and is sent no key. ${checkAddress}`;
  const remedies = { 401: publicRemedy, 403: publicRemedy, 404: checkAddress };
  const service = { name: "Snorbe", addressKey: "qoder:catalogUrl", remedies };

  const transport = new Transport(settings.timeoutSeconds, options);
  const { tools } = await transport.send({ service, method: "GET", url }).finally(() => transport.close());
  if (!Array.isArray(tools)) throw unreadable('has no "tools" array');

  const entries = new Map<string, CatalogEntry>();
  for (const tool of tools as unknown[]) {
    if (!isObject(tool) || !readEntry(tool).id) throw unreadable("has an entry with no id");
    const entry = parseEntry(tool);
    const duplicate = entries.get(entry.id);
    if (duplicate && catalogDigest([duplicate]) !== catalogDigest([entry])) {
      throw unreadable(`has two different entries for ${JSON.stringify(entry.id)}`);
    }
    entries.set(entry.id, entry);
  }
  return [...entries.keys()].sort().map((id) => entries.get(id)!);
}

/** Users pin this value, so the algorithm must never change. Order matters only in `flow` and in unknown lists. */
export function catalogDigest(entries: CatalogEntry[]): string {
  const sorted = (names: unknown) => (names as string[] | undefined)?.toSorted();
  const lines = entries.map((entry) =>
    stableJson({ ...entry, modes: sorted(entry.modes), sseEvents: sorted(entry.sseEvents) }),
  );
  return `sha256:${createHash("sha256").update(lines.sort().join("\n")).digest("hex")}`;
}

function parseEntry(tool: JsonObject): CatalogEntry {
  const { id = "", displayName = id, category = "", description = "" } = readEntry(tool);
  return {
    ...Object.fromEntries(
      Object.entries(tool).filter(([key, value]) => OPTIONAL_FIELDS.get(key)?.accepts(value) ?? true),
    ),
    id,
    displayName,
    category,
    description,
  };
}
