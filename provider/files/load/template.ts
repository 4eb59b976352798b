import { asObject, isObject, type JsonObject, omit, UNKNOWN } from "../../core/json";
import { isReservedKey } from "../../core/reserved-keys";
import { camelCase, snakeCase } from "../../core/text";
import { agent } from "../../kinds/agent";
import type { Fault, Kind } from "../../kinds/kind";
import { MARKER_KEY } from "../../kinds/observe";
import { FOLLOWS } from "../../state/hidden-input";
import type { IsTyped, Path, Source } from "../yaml/source";
import { expandAgentForms, isInUnknownTool, UNREADABLE } from "./agent-forms";
import { parseAddress } from "./layout";
import { patchFor } from "./patches";
import { readReference, Reference } from "./reference";
import {
  isProse,
  isSchemaPath,
  isSecretPlace,
  isVerbatim,
  matches,
  referencePlace,
  takesKey,
  takesTypedValue,
} from "./shape";
import { type JoinLater, joinParts, TextParts } from "./text-parts";
import { isUnknownType, likelyTypeMistake } from "./tool-types";

/** A file's content in the shape of its resource's arguments, with a `Reference` where a value comes from elsewhere. */
export interface Template {
  kind: Kind;
  file: string;
  /** The folder of the file's kind. */
  folder: string;
  args: JsonObject;
  references: Reference[];
  /** Their paths are spelled as in the file. */
  faults: Fault[];
}

/** These keys are ignored: those that only replies have, and the one by which a JSON file names its schema. */
export const DROPPED_KEYS = [
  ...["id", "type", "version", "archived", "archived_at", "created_at", "updated_at", "default_environment"],
  "$schema",
];

export const typedPlaces =
  (kind: Kind): IsTyped =>
  (path, root) => {
    if (path[0] === "stacks" && path.length > 2) {
      return typedPlaces(kind)(path.slice(2), patchFor({ data: root }, String(path[1])));
    }
    if (path[0] === "tools" && path[1] === "custom") return typedPlaces(kind)(["tools", ...path.slice(2)], root);
    if (matches(path, ["tools", "browser"])) return true;
    if (path.at(-1) === "$var") return isSchemaPath(path);
    // These are not read, but a pull that rewrites the file must keep them as they are.
    if (DROPPED_KEYS.includes(String(path[0]))) return true;
    return takesTypedValue(kind, path) || (kind === agent && isInUnknownTool(path, root));
  };

export function toTemplate(kind: Kind, source: Source, folder: string): Template {
  const template: Template = { kind, file: source.file, folder, args: {}, references: [], faults: [] };
  const declared = declaredPart(source.data, template.faults);
  const expanded = kind === agent ? expandAgentForms(source, declared, template.faults) : declared;
  template.args = asObject(convert(expanded, [], "recased", template));
  return template;
}

const ONE_ACCOUNT = "ties the file to one account. Put the id in _adopt.<stack>.yaml instead.";
const WHOLE_FILE = "cannot stand for a whole file. Use it for a value.";
const REFUSED_KEYS = {
  adopt_id: ONE_ACCOUNT,
  adoptId: ONE_ACCOUNT,
  $var: WHOLE_FILE,
  $ref: WHOLE_FILE,
  $file: WHOLE_FILE,
};

/** Leaves out what a pasted reply adds, and what no file may have at its top. */
function declaredPart(data: JsonObject, faults: Fault[]): JsonObject {
  for (const [key, message] of Object.entries(REFUSED_KEYS)) if (key in data) faults.push({ path: [key], message });
  const result = omit(data, [...DROPPED_KEYS, ...Object.keys(REFUSED_KEYS)]);
  if (isObject(result.metadata)) result.metadata = omit(result.metadata, [MARKER_KEY]);
  return result;
}

/** `verbatim` keeps keys as they are. `literal` also reads no references. */
type Mode = "recased" | "verbatim" | "literal";

function convert(value: unknown, path: Path, mode: Mode, template: Template): unknown {
  const { kind } = template;
  const fault = (message: string, ...below: string[]): string => {
    template.faults.push({ path: [...path, ...below], message });
    return UNKNOWN;
  };
  if (value === UNREADABLE) return UNKNOWN;
  if (value === UNKNOWN) return fault("is the engine's mark for a value that is not known. Change it.");
  if (typeof value === "number" && !Number.isFinite(value)) return fault("is not a number that JSON has. Give one.");
  if (value !== null && isSecretPlace(kind, path) && !("$var" in asObject(value))) {
    return fault("is a secret, which must not be in a file. Write { $var: name }, and set that variable.");
  }
  if (typeof value === "string" && parseAddress(value) && referencePlace(kind, path)) {
    return fault(`names a file, and is not an id. Write it as { $ref: ${value} }.`);
  }
  if (Array.isArray(value) && mode === "recased" && isProse(kind, path)) return convertParts(value, path, template);
  if (Array.isArray(value)) return value.map((item, i) => convert(item, [...path, i], mode, template));
  if (!isObject(value)) return value;

  const isNewerTool =
    kind === agent && matches(path, ["tools", "*"]) && isUnknownType(value.type) && value.type !== "raw";
  const hasOwnKeys = mode === "verbatim" || isNewerTool;
  const reference = mode === "literal" ? undefined : readReference(value, path, template, hasOwnKeys);
  if (reference instanceof Reference) {
    template.references.push(reference);
    return reference;
  }
  if (reference) return fault(reference.message, reference.key);
  if (isNewerTool && mode === "recased") {
    const mistake = likelyTypeMistake(String(value.type));
    return mistake ? fault(mistake, "type") : { type: "raw", wire: convert(value, path, "verbatim", template) };
  }
  const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
    if (isReservedKey(key) || key === FOLLOWS)
      return (fault("is a key that Pulumi keeps for itself. Rename it.", key), []);
    if (mode === "recased" && /^[a-z]+[A-Z]/.test(key) && takesKey(kind, path, key)) {
      const noun = kind.noun.replace(/^./, (first) => first.toUpperCase());
      fault(`is not a known key. ${noun} files use snake_case: write it as ${snakeCase(key)}.`, key);
    }
    const below = [...path, key];
    return [[keyFor(key, mode), convert(item, below, modeAt(kind, below, item, mode), template)]];
  });
  return Object.fromEntries(entries);
}

function convertParts(parts: unknown[], path: Path, template: Template): TextParts {
  const convertPart = (part: unknown, index: number): unknown => {
    if (typeof part === "string" || "$file" in asObject(part) || "$var" in asObject(part)) {
      return convert(part, path, "recased", template);
    }
    const message =
      'is not a part of a text. Give a text, { $file: path } or { $var: name }. Quote a text that has ": ".';
    template.faults.push({ path: [...path, index], message });
    return UNKNOWN;
  };
  return new TextParts(parts.map(convertPart));
}

function keyFor(key: string, mode: Mode): string {
  if (mode === "verbatim") return key.replace(/^\$(?=\$+var$)/, "");
  return mode === "recased" && snakeCase(camelCase(key)) === key ? camelCase(key) : key;
}

function modeAt(kind: Kind, path: Path, value: unknown, modeAbove: Mode): Mode {
  if (modeAbove !== "recased" || typeof value !== "object") return modeAbove;
  return isSchemaPath(path) ? "literal" : isVerbatim(kind, path) ? "verbatim" : modeAbove;
}

/** Replaces each reference with its value, and drops the keys that have none. A `$file` already has its text. */
export function resolveReferences(
  args: JsonObject,
  resolve: (reference: Reference) => unknown,
  { keepNulls = false, joinLater = () => UNKNOWN }: { keepNulls?: boolean; joinLater?: JoinLater } = {},
): JsonObject {
  const visit = (value: unknown, keeps: boolean): unknown => {
    if (value instanceof Reference) return value.text ?? resolve(value);
    if (value instanceof TextParts) {
      const parts = value.parts.map((part) => visit(part, keeps));
      return parts.some((part) => typeof part === "object") ? joinLater(parts, joinParts) : joinParts(parts);
    }
    if (Array.isArray(value)) return value.map((item) => visit(item, keeps));
    if (!isObject(value)) return value;
    const entries = Object.entries(value).filter(([, item]) => item !== undefined && (keeps || item !== null));
    const isData = (key: string, item: unknown): boolean => isObject(item) && ["inputSchema", "wire"].includes(key);
    return Object.fromEntries(entries.map(([key, item]) => [key, visit(item, keeps || isData(key, item))]));
  };
  return asObject(visit(args, keepNulls));
}
