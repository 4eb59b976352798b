import { asObject, UNKNOWN, withoutEmpty } from "../model/json";

/** A key with no value is not declared. */
export function canonicalMetadata(metadata: unknown): unknown {
  return metadata === UNKNOWN ? UNKNOWN : withoutEmpty(asObject(metadata));
}
