import { type JsonObject, mapKeys } from "./json";

/**
 * The keys that Pulumi cannot carry between a program, the engine and a provider. Its SDK drops `__proto__`, and takes
 * an object with one of the others for a secret, an output, an asset or a resource.
 */
const RESERVED =
  /^(__proto__|4dabf18193072939515e22adb298388d|__pulumi(Output|Unknown|Asset|Archive|(Custom|Component)?Resource))( \(escaped\))*$/;
const SUFFIX = " (escaped)";

/** Whether a key is reserved, or is the escaped form of one. */
export const isReservedKey = (key: string): boolean => (key[0] === "_" || key[0] === "4") && RESERVED.test(key);

/** Renames the reserved keys in a value from the service, at any depth, so that Pulumi can carry it. */
export function escapeReservedKeys<T>(value: T): T {
  return renameReserved(value, (key) => key + SUFFIX) as T;
}

/** Undoes `escapeReservedKeys`. */
export function unescapeReservedKeys<T>(value: T): T {
  return renameReserved(value, (key) => (key.endsWith(SUFFIX) ? key.slice(0, -SUFFIX.length) : key)) as T;
}

/** Every call of the provider passes here, and nearly none has such a key. */
function hasReservedKey(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  for (const key in value) if (isReservedKey(key) || hasReservedKey((value as JsonObject)[key])) return true;
  return false;
}

function renameReserved(value: unknown, rename: (key: string) => string): unknown {
  return hasReservedKey(value) ? mapKeys(value, (key) => (isReservedKey(key) ? rename(key) : key)) : value;
}
