import { hasUnknown, isObject, mapChildren, ownValue, parseJson, UNKNOWN } from "../../core/json";
import { camelCase } from "../../core/text";
import type { Fault, Kind } from "../../kinds/kind";
import type { Reference } from "./reference";
import { OPTION_KEYS } from "./schema";
import { isSecretPlace, keepsLiveValue, secretKeysIn } from "./shape";

/** The program's variables by name, the stack's config, or "unknown" when a file is read without a program. */
export type Vars = Readonly<Record<string, unknown>> | ConfigVars | "unknown";

/** In a project that is named `qoder`, the provider's credentials look like the project's own keys. */
const CREDENTIAL_KEYS = ["qoder:token", "qoder:serviceAccountKey"];

/** The project's own config keys. A file cannot name any other, such as `aws:secretKey`. */
export class ConfigVars {
  private readonly texts = new Map<string, string>();

  /** `config` has every key of the stack in full. `keepSecret` marks a key's value if it was set as a secret. */
  constructor(
    private readonly project: string,
    config: Readonly<Record<string, string>>,
    private readonly keepSecret = (_key: string, value: unknown): unknown => value,
  ) {
    for (const [key, text] of Object.entries(config)) {
      const name = key.slice(project.length + 1);
      if (key === `${project}:${name}` && !name.includes(":") && !CREDENTIAL_KEYS.includes(key))
        this.texts.set(name, text);
    }
  }

  get names(): string[] {
    return [...this.texts.keys()].sort();
  }

  /** Config is always text, so a number, a list or a map is parsed where the file needs one. */
  valueFor({ name, types }: Reference): unknown {
    const text = this.texts.get(name);
    if (text === undefined) return undefined;
    const parsed = parseJson(text);
    const isJson = !types.includes("string") || (isObject(parsed) && types.includes("object"));
    return this.keepSecret(`${this.project}:${name}`, isJson && types.length > 0 ? (parsed ?? text) : text);
  }
}

/** Gives `undefined` for a variable that has no value. */
export function variableValue(vars: Vars, reference: Reference): unknown {
  if (reference.to !== "var" || vars === "unknown") return undefined;
  return vars instanceof ConfigVars ? vars.valueFor(reference) : (ownValue(vars, reference.name) ?? undefined);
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
  const given =
    vars instanceof ConfigVars ? vars.names : Object.entries(vars).flatMap(([key, it]) => (it == null ? [] : [key]));
  const others = given.length > 0 ? `, or use one of: ${given.join(", ")}` : "";
  const quoted = JSON.stringify(name);
  const needs = `needs the variable ${quoted}, which has no value.`;
  if (vars instanceof ConfigVars) {
    const remedy = name.includes(":")
      ? "A file can read only the project's own config keys. Use a name with no colon"
      : `Set it in this stack with \`pulumi config set --secret ${quoted}\` (without --secret if it is not one)`;
    return { path, message: `${needs} ${remedy}${others}.` };
  }
  if (vars !== "unknown" && Object.hasOwn(vars, name)) {
    const remedy = `If the program reads it from the config, run: pulumi config set --secret ${quoted}`;
    return { path, message: `${needs} It is in the program's vars, but unset. ${remedy}` };
  }
  const example = `${quoted}: new pulumi.Config().requireSecret(${quoted})`;
  return { path, message: `${needs} Add it to vars in the program, as in { ${example} }${others}.` };
}

/** Whether a live value can be used for a missing variable depends on the stack, so that is checked later. */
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
