import { type Field, type Fields, known, type Planned } from "../core/fields";
import { asTexts, hasUnknown, isObject, type JsonObject, mapChildren, pick, UNKNOWN, withoutEmpty } from "../core/json";
import type { Raw } from "./kind";

/** Picks a table's fields from `values`, and leaves out the empty ones. The values must be in normal form. */
export function buildSpec<S>(fields: Fields<S>, values: Raw<NoInfer<S>>): Planned<S> {
  const spec: JsonObject = pick(values, Object.keys(fields));
  for (const [name, field] of Object.entries<Field>(fields)) {
    // An unknown value would count as a change, even in a field that is never compared.
    if (field.recordedOnly) spec[name] = known(spec[name]);
  }
  // A metadata key with no value counts as not declared.
  if (isObject(spec.metadata)) spec.metadata = withoutEmpty(spec.metadata);
  return withoutEmpty(spec) as Planned<S>;
}

/** Drops the keys with empty values, at every depth. */
export function pruned(value: unknown): unknown {
  const inner = mapChildren(value, pruned);
  return isObject(inner) ? withoutEmpty(inner) : inner;
}

/** Sorts a set of names. One unknown name makes the whole list unknown, since the engine's plans compare by position. */
export function sortedNames(names: unknown): unknown {
  return hasUnknown(names) ? UNKNOWN : [...new Set(asTexts(names))].sort();
}

/** Reshapes an object and drops its empty values. An absent or unknown value is returned as it is. */
export function reshaped(value: unknown, reshape: (object: JsonObject) => JsonObject): unknown {
  return isObject(value) ? pruned(reshape(value)) : value;
}
