import type { Fault, Kind } from "../../kinds/kind";
import { hasUnknown, mapChildren, UNKNOWN } from "../../model/json";
import { camelCase } from "../../model/text";
import type { Reference } from "./reference";
import { OPTION_KEYS } from "./schema";
import { isSecretPlace, keepsLiveValue, secretKeysIn } from "./shape";

/** The program's variables by name, or "unknown" when a file is read without a program. */
export type Vars = Readonly<Record<string, unknown>> | "unknown";

/** Gives `undefined` for a variable that has no value. */
export function variableValue(vars: Vars, { to, name }: Reference): unknown {
  return (to === "var" && vars !== "unknown" && Object.hasOwn(vars, name) ? vars[name] : undefined) ?? undefined;
}

/** Gives as much of a reference's value as can be checked before a preview. */
export function knownValue(kind: Kind, vars: Vars, reference: Reference): unknown {
  const secretKeys = secretKeysIn(kind, camelCase(String(reference.path[0])));
  if (isSecretPlace(kind, reference.path)) return UNKNOWN;
  return plainPart(variableValue(vars, reference) ?? UNKNOWN, secretKeys);
}

/** Replaces each Output, promise, resource and secret with UNKNOWN, so that validation skips it. */
function plainPart(value: unknown, secretKeys: string[], depth = 0): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (depth > 32 || !(Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype)) return UNKNOWN;
  return mapChildren(value, (item, key) =>
    secretKeys.includes(String(key)) ? UNKNOWN : plainPart(item, secretKeys, depth + 1),
  );
}

export function missingVariable(vars: Vars, { name, path }: Reference): Fault {
  const given = Object.entries(vars).flatMap(([key, value]) => (value == null ? [] : [key]));
  const quoted = JSON.stringify(name);
  const needs = `needs the variable ${quoted}, which has no value.`;
  if (vars !== "unknown" && Object.hasOwn(vars, name)) {
    const remedy = `If the program reads it from the config, run: pulumi config set --secret ${quoted}`;
    return { path, message: `${needs} It is in the program's vars, but unset. ${remedy}` };
  }
  const others = given.length > 0 ? `, or use one of: ${given.join(", ")}` : "";
  const example = `${quoted}: new pulumi.Config().requireSecret(${quoted})`;
  return { path, message: `${needs} Add it to vars in the program, as in { ${example} }${others}.` };
}

/** Whether a live value can stand in for a missing variable depends on the stack, so that is checked later. */
export function variableFaults(kind: Kind, references: Reference[], vars: Vars): Fault[] {
  if (vars === "unknown") return [];
  return references.flatMap((reference): Fault[] => {
    const { to, path } = reference;
    if (to !== "var") return [];
    if (variableValue(vars, reference) === undefined) {
      return keepsLiveValue(kind, path) ? [] : [missingVariable(vars, reference)];
    }
    const isOption = OPTION_KEYS.includes(camelCase(String(path[0])));
    return isOption && hasUnknown(knownValue(kind, vars, reference))
      ? [{ path, message: "cannot wait for an Output. Give a plain value." }]
      : [];
  });
}
