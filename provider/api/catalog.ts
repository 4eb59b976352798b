import { createHash } from "node:crypto";
import { ApiError } from "./errors";
import { isObject, type JsonObject } from "./json";
import type { CatalogSettings } from "./settings";
import { Transport, type TransportOptions } from "./transport";

export interface CatalogEntry extends JsonObject {
  id: string;
  displayName: string;
  category: string;
  description: string;
}

const isText = (value: unknown): value is string => typeof value === "string";
const isTexts = (value: unknown): value is string[] => Array.isArray(value) && value.every(isText);

/** The documented fields that an entry may lack. One of another type is left out, so that the published types hold. */
const OPTIONAL_FIELDS = new Map<string, (value: unknown) => boolean>([
  ["trigger", isText],
  ["inputs", isText],
  ["notes", isText],
  ["modes", isTexts],
  ["flow", isTexts],
  ["sseEvents", isTexts],
]);

/** Snorbe's public catalog, sorted by id. Snorbe is another vendor, so this takes no credential that it could send. */
export async function fetchCatalog(settings: CatalogSettings, options?: TransportOptions): Promise<CatalogEntry[]> {
  const url = new URL(`${settings.catalogUrl}/agent/tools`);
  const checkAddress = "Check qoder:catalogUrl, which ends in /api/v1.";
  const unreadable = (reason: string) => new ApiError(`The tool catalog at ${url.href} ${reason}. ${checkAddress}`);
  const needsNoKey = `The catalog is public and is sent no key. ${checkAddress}`;
  const remedies = { 401: needsNoKey, 403: needsNoKey, 404: checkAddress };
  const service = { name: "Snorbe", addressKey: "qoder:catalogUrl", remedies };

  const transport = new Transport(settings.timeoutSeconds, options);
  const { tools } = await transport.send({ service, method: "GET", url, headers: {} }).finally(() => transport.close());
  if (!Array.isArray(tools)) throw unreadable('has no "tools" array');

  const entries = new Map<string, CatalogEntry>();
  for (const tool of tools as unknown[]) {
    if (!isObject(tool) || !isText(tool.id) || tool.id === "") throw unreadable("has an entry with no id");
    const entry = entryOf(tool.id, tool);
    const twin = entries.get(entry.id);
    if (twin && digestOf([twin]) !== digestOf([entry])) {
      throw unreadable(`has two different entries for ${JSON.stringify(entry.id)}`);
    }
    entries.set(entry.id, entry);
  }
  return [...entries.keys()].sort().map((id) => entries.get(id)!);
}

/** Users pin this value, so its recipe can never change. Of all orders only that of `flow` and unknown lists counts. */
export function digestOf(entries: CatalogEntry[]): string {
  const sorted = (names: unknown) => (isTexts(names) ? names.toSorted() : undefined);
  const withSortedKeys = (_key: string, value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  const lines = entries.map((entry) =>
    JSON.stringify({ ...entry, modes: sorted(entry.modes), sseEvents: sorted(entry.sseEvents) }, withSortedKeys),
  );
  return `sha256:${createHash("sha256").update(lines.sort().join("\n")).digest("hex")}`;
}

function entryOf(id: string, tool: JsonObject): CatalogEntry {
  const textOr = (value: unknown, fallback: string) => (isText(value) ? value : fallback);
  return {
    ...Object.fromEntries(Object.entries(tool).filter(([key, value]) => OPTIONAL_FIELDS.get(key)?.(value) ?? true)),
    id,
    displayName: textOr(tool.displayName, id),
    category: textOr(tool.category, ""),
    description: textOr(tool.description, ""),
  };
}
