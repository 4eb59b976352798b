import { isEmpty, isObject, type JsonObject } from "../../core/json";
import { camelCase, snakeCase } from "../../core/text";
import { findKind } from "../../kinds";
import type { Kind } from "../../kinds/kind";
import type { Path } from "../yaml/source";
import { argumentsSchema } from "./schema";

// These functions say what a place in a file takes, from the kind's schema, field table and references.

/** Whether a path in a file has these steps. `*` is any step, and a key in camelCase counts too. */
export const matches = (path: Path, steps: readonly string[]): boolean =>
  path.length === steps.length && steps.every((step, i) => step === "*" || step === snakeCase(String(path[i])));

export const isSchemaPath = (path: Path): boolean => matches(path.slice(0, 3), ["tools", "*", "input_schema"]);

/** The part of JSON Schema that zod writes for our arguments. */
type Schema = {
  type?: string | string[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | false;
  const?: unknown;
  enum?: unknown[];
};

const alternatives = (schema: Schema): Schema[] => schema.anyOf?.flatMap(alternatives) ?? [schema];

/** Gives the JSON Schema of each form that the value at a path may have. An empty one allows anything. */
function formsAt(kind: Kind, path: Path): Schema[] {
  const below = (form: Schema, step: PropertyKey): Schema | false | undefined => {
    if (isEmpty(form)) return form;
    if (typeof step !== "string") return form.items;
    const { properties = {}, additionalProperties } = form;
    return Object.hasOwn(properties, camelCase(step)) ? properties[camelCase(step)] : additionalProperties;
  };
  return path.reduce<Schema[]>(
    (forms, step) => forms.flatMap((form) => below(form, step) || []).flatMap(alternatives),
    [argumentsSchema(kind)],
  );
}

const hasType = ({ type }: Schema, ...types: string[]): boolean => types.some((it) => [type].flat().includes(it));

export const typesAt = (kind: Kind, path: Path): string[] => formsAt(kind, path).flatMap(({ type }) => type ?? []);

export const takesText = (kind: Kind, path: Path): boolean => formsAt(kind, path).some((it) => hasType(it, "string"));

/** A text with a lower limit than this is a name or a label. */
const MIN_PROSE_LENGTH = 1000;

/** Whether a place takes free text, which a file may write as a list of parts. A name, an id or a label is not that. */
export function isProse(kind: Kind, path: Path): boolean {
  const forms = formsAt(kind, path).filter(({ type }) => type !== "null");
  const isFree = (form: JsonObject): boolean =>
    hasType(form, "string") &&
    !["enum", "const", "pattern"].some((key) => key in form) &&
    Number(form.maxLength ?? Infinity) >= MIN_PROSE_LENGTH;
  const isNamed = typeof path.at(-1) === "string" && !isVerbatim(kind, path.slice(0, -1));
  const isName = /(^|_)(id|name|url|path|model|timezone|expression)$/.test(String(path.at(-1)));
  return isNamed && !isName && forms.length > 0 && forms.every(isFree) && !isSecretPlace(kind, path);
}

/** Whether the arguments have a key of exactly this name inside the object at a path. */
export const takesKey = (kind: Kind, path: Path, key: string): boolean =>
  formsAt(kind, path).some(({ properties = {} }) => Object.hasOwn(properties, key));

/** Whether a bare `1.10` or `true` is a number or a boolean here, and not text. */
export const takesTypedValue = (kind: Kind, path: Path): boolean =>
  formsAt(kind, path).some((form) => isEmpty(form) || hasType(form, "integer", "number", "boolean"));

/** Whether the keys of the object at a path are the user's own, as in `metadata`. */
export const isVerbatim = (kind: Kind, path: Path): boolean =>
  formsAt(kind, path).some((form) => isObject(form.additionalProperties));

/** Lists the keys inside an argument whose values are write-only secrets. */
export const secretKeysIn = (kind: Kind, argument: string): string[] =>
  Object.entries(kind.fields).flatMap(([name, { derivedFrom = name, secretKeys = [] }]) =>
    derivedFrom === argument ? secretKeys : [],
  );

export const isSecretPlace = (kind: Kind, path: Path): boolean =>
  path.length > 1 && secretKeysIn(kind, camelCase(String(path[0]))).includes(camelCase(String(path.at(-1))));

/** Whether an adopted object keeps its live value here while the variable has none. These values may be secret. */
export const keepsLiveValue = (kind: Kind, path: Path): boolean =>
  isSecretPlace(kind, path) || matches(path, ["environment_variables", "*"]);

/** A place where a `$ref` is allowed. */
export interface ReferencePlace {
  target: Kind;
  /** This is set where the `$ref` resolves to an id with a version, and builds that object. */
  pin?: (id: unknown, version: unknown) => JsonObject;
  /** Whether the version may be `latest`. */
  allowsLatest?: boolean;
}

export function referencePlace(kind: Kind, path: Path): ReferencePlace | undefined {
  for (const { path: dotted, target: type, versionKey } of kind.references ?? []) {
    const target = findKind(type);
    const steps = snakeCase(dotted).replaceAll("[]", ".*").split(".");
    if (!target) continue;
    if (matches(path, steps)) return { target };
    if (!versionKey || !matches(path, steps.slice(0, -1))) continue;
    const idKey = camelCase(steps.at(-1) ?? "");
    const form = formsAt(kind, path).find(({ properties = {} }) => idKey in properties);
    const [tag] = alternatives(form?.properties?.type ?? {});
    return {
      target,
      pin: (id, version) => ({ type: tag?.const ?? tag?.enum?.[0], [idKey]: id, [versionKey]: version }),
      allowsLatest: takesText(kind, [...path, versionKey]),
    };
  }
  return undefined;
}
