// A plan knows neither the id of an object that it creates nor the version that it gives one. Its records have
// placeholders there: the resource's URN for the id, and `version of <URN>` for the version.
import { isObject, type JsonObject, mapValues, ownValue, UNKNOWN } from "../core/json";
import type { Link } from "../state/hidden-input";

const VERSION_OF = "version of ";

export const versionPlaceholder = (urn: string): string => VERSION_OF + urn;

export const isVersionPlaceholder = (value: unknown): value is string =>
  typeof value === "string" && value.startsWith(`${VERSION_OF}urn:pulumi:`);

interface Linked {
  args: JsonObject;
  /** The value of each placeholder that is known. */
  references: JsonObject;
}

/** Puts a placeholder wherever a link's value is unknown. `knownValue` may know more than the engine does. */
export function withPlaceholders(
  given: JsonObject,
  links: Link[],
  knownValue: (placeholder: string) => unknown,
): Linked {
  const args = structuredClone(given);
  const references: JsonObject = {};
  for (const { path, urn, isVersion } of links) {
    const placeholder = isVersion ? versionPlaceholder(urn) : urn;
    const holder = path.slice(0, -1).reduce((value, step) => (value[step] ?? {}) as JsonObject, args);
    const key = path.at(-1) ?? "";
    if (holder[key] === UNKNOWN) holder[key] = knownValue(placeholder) ?? placeholder;
    if (holder[key] !== placeholder && holder[key] !== undefined) references[placeholder] = holder[key];
  }
  return { args, references };
}

/** Replaces each text that is a key of `replacements`, at any depth. */
export function substitute<T>(value: T, replacements: JsonObject): T {
  if (typeof value === "string") return (ownValue(replacements, value) ?? value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => substitute(item, replacements)) as T;
  return isObject(value) ? (mapValues(value, (item) => substitute(item, replacements)) as T) : value;
}

/** Gives the URN of the resource whose id or version a placeholder is. */
export const urnOfPlaceholder = (placeholder: string): string => placeholder.slice(placeholder.indexOf("urn:pulumi:"));

/** Gives the resource's name in the placeholder of an id. Any other text has none. */
export const nameInPlaceholder = (text: string): string | undefined =>
  text.startsWith("urn:pulumi:") ? text.split("::").slice(3).join("::") : undefined;
