// The workarounds for Pulumi's dynamic provider host: what it cannot carry, and how it prints errors.
import { errorMessage, UserError } from "../core/errors";
import { asObject, type JsonObject } from "../core/json";
import { wrapSecret } from "../core/pulumi";
import { escapeReservedKeys, unescapeReservedKeys } from "../core/reserved-keys";
import { printable } from "../core/text";
import type { Kind } from "../kinds/kind";
import { HIDDEN_INPUT, type HiddenInput } from "../state/hidden-input";
import { secretFields, STATE_HEADER } from "../state/record";

/** Gives the header of inputs or outputs without decoding them, which may fail. */
export const peekHeader = (props: JsonObject): Partial<HiddenInput> =>
  asObject(props[HIDDEN_INPUT] ?? props[STATE_HEADER]);

/** Gives properties with the keys that the service has. `toEngine` escapes them again. */
export const fromEngine = unescapeReservedKeys;

/**
 * Prepares a result. It drops `undefined`, on which the host fails after the object exists. It also marks the secrets,
 * since the engine marks only the keys that were secret in the last record.
 */
export function toEngine(kind: Kind, props: JsonObject, secrets = secretFields(peekHeader(props))): JsonObject {
  const result = escapeReservedKeys(JSON.parse(JSON.stringify(props)) as JsonObject);
  const keys = secrets.flatMap((key) => [key, ...(kind.fields[key]?.repeatedBy ?? [])]);
  for (const key of new Set(keys)) if (key in result) result[key] = wrapSecret(result[key]);
  return result;
}

/** A failure names no property, because the engine would print that property's value: a prompt, or a secret. */
export const toFailure = (reason: string): { property: string; reason: string } => ({ property: "", reason });

/** Gives an error that names its resource and is printed once. */
export function toEngineError(name: string, error: unknown): Error {
  const report = new UserError(printable(`${name}: ${errorMessage(error)}`));
  // The host prints `${error}: ${error.stack}` before the engine prints the message.
  if (error instanceof UserError) Object.assign(report, { toString: () => printable(name), stack: "failed" });
  else if (error instanceof Error) report.stack = error.stack;
  return report;
}

/** Makes the engine record an object although the call fails. The host does not add `__provider` in that case. */
export function withPartialResult(error: Error, id: string, outputs: JsonObject, inputs: JsonObject): Error {
  const properties = { ...outputs, __provider: inputs.__provider };
  return Object.assign(error, { id, properties, reasons: [error.message] });
}
