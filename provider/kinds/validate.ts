import * as z from "zod";
import { MAX_BODY_BYTES, MAX_BODY_MB } from "../api/request";
import { derivedNames } from "../core/fields";
import { isObject, jsonEqual, type JsonObject, omit, pick, UNKNOWN } from "../core/json";
import { cached } from "../core/memo";
import { camelCase } from "../core/text";
import type { Fault, InputRules, Kind, RuleContext, Spell } from "./kind";
import { checkMetadata, prefixedId } from "./schema";

/** No real declaration reaches these. Past them, listing every fault would take too much time and memory. */
const MAX_ENTRIES = 10_000;
const MAX_VALUES = 100_000;
const MAX_FAULTS = 100;
/** No schema looks inside these, and they have a limit of their own. */
const FREE_FORM: PropertyKey[] = ["inputSchema", "wire"];

/** The arguments that control the provider and are not sent to Qoder. */
export const controlsSchema = cached((kind: Kind): z.ZodObject =>
  z.object({
    onConflict: z
      .enum(["merge", "overwrite", "fail"])
      .nullish()
      .describe("What to do when someone else changed the object since it was last read."),
    onDelete: z
      .enum(kind.removal.routes)
      .nullish()
      .describe("Whether the object is archived or deleted when it leaves the program."),
    ...(kind.removal.guards && {
      forceDestroy: z
        .boolean()
        .nullish()
        .describe("Allows a removal that loses what the stack does not declare. Apply it before the removal."),
    }),
    adoptId: prefixedId(kind.idPrefix, "this kind of object").nullish(),
  }),
);

/** Finds every fault in a declaration. Unknown values are skipped, and are checked again at the apply. */
export function validate(kind: Kind, rules: InputRules, args: JsonObject, context: RuleContext): Fault[] {
  const oversized = findOversized(args);
  if (oversized) return [oversized];
  const controls = controlsSchema(kind);
  const controlNames = Object.keys(controls.shape);
  const own = omit(args, controlNames);
  const faults = [
    ...checkSchema(rules.schema, omit(own, derivedNames(kind.fields)), controlNames, context),
    ...(controlNames.some((name) => name in args) ? checkSchema(controls, pick(args, controlNames), [], context) : []),
    ...checkMetadata(own, context),
    ...(rules.crossCheck?.(own, context) ?? []),
  ];
  if (Buffer.byteLength(JSON.stringify(own)) > MAX_BODY_BYTES) {
    faults.push({
      path: [],
      message: `is larger than the ${MAX_BODY_MB} MB that Qoder takes. Shorten its texts and schemas.`,
    });
  }
  if (faults.length <= MAX_FAULTS) return faults;
  const message = `has ${faults.length - MAX_FAULTS} more faults. Fix the others to see them.`;
  return [...faults.slice(0, MAX_FAULTS), { path: [], message }];
}

/** Finds the first list or object that is too large to check. */
function findOversized(args: JsonObject): Fault | undefined {
  const pending: [object, PropertyKey[]][] = [[args, []]];
  let values = 0;
  for (const [value, path] of pending) {
    const keys = Array.isArray(value) ? undefined : Object.keys(value);
    const size = (keys ?? (value as unknown[])).length;
    if (size > MAX_ENTRIES) {
      return {
        path,
        message: `has ${size} ${keys ? "keys" : "entries"}, over the limit of ${MAX_ENTRIES}. Remove some.`,
      };
    }
    values += size;
    if (values > MAX_VALUES)
      return { path: [], message: `has more than the limit of ${MAX_VALUES} values. Remove some.` };
    Object.values(value).forEach((item: unknown, index) => {
      const key = keys?.[index] ?? index;
      if (typeof item === "object" && item !== null && !FREE_FORM.includes(key)) pending.push([item, [...path, key]]);
    });
  }
  return undefined;
}

/** What `toFaults` needs besides an issue. */
interface Checked {
  root: JsonObject;
  /** zod's issue lists the unknown keys of an object, but not its known ones. This gives them by that list. */
  knownKeys: Map<string[], string[]>;
  /** The keys that the top level may have besides those of the schema. */
  moreKeys: string[];
  spell: Spell;
}

/** Gives the faults that a schema finds. `moreKeys` are other keys that the top level may have. */
export function checkSchema(
  schema: z.ZodType,
  root: JsonObject,
  moreKeys: string[],
  { spell = String }: RuleContext,
): Fault[] {
  const checked: Checked = { root, knownKeys: new Map(), moreKeys, spell };
  const error = (issue: z.core.$ZodRawIssue): string | undefined => {
    const keys = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
    if (issue.code === "unrecognized_keys") checked.knownKeys.set(issue.keys, keys);
    const isTextForObject = issue.code === "invalid_type" && typeof issue.input === "string" && keys.length > 0;
    if (!isTextForObject) return describeIssue(issue);
    return `has the wrong type. Give an object, whose keys may be: ${keys.map(spell).join(", ")}.`;
  };
  const issues = schema.safeParse(root, { error }).error?.issues ?? [];
  return withoutMiscounts(issues).flatMap((issue) => toFaults(issue, [], checked));
}

/** zod measures whatever has a length, so after "is not a list" it counts a text's characters as entries. */
function withoutMiscounts(issues: z.core.$ZodIssue[]): z.core.$ZodIssue[] {
  return issues.filter(({ code, path }, index) => {
    const previous = issues[index - 1];
    const isCount = code === "too_big" || code === "too_small";
    return !(isCount && previous?.code === "invalid_type" && jsonEqual(previous.path, path));
  });
}

function toFaults(issue: z.core.$ZodIssue, above: PropertyKey[], checked: Checked): Fault[] {
  const { root, knownKeys, moreKeys, spell } = checked;
  const path = [...above, ...issue.path];
  const value = valueAt(root, path);
  if (value === UNKNOWN) return [];
  if (issue.code === "unrecognized_keys") {
    const known = [...(knownKeys.get(issue.keys) ?? []), ...(path.length === 0 ? moreKeys : [])];
    const knownInFile = known.filter((key) => key !== "adoptId");
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: describeUnknownKey(key, known, spell),
      fileMessage: describeUnknownKey(key, knownInFile, spell),
    }));
  }
  if (issue.code === "invalid_union") {
    // Report only the issues of the intended form, which has the same JSON type and the same `type` key.
    const meant = issue.errors.find((issues) => !issues.some(rulesOutForm));
    if (meant) return withoutMiscounts(meant).flatMap((inner) => toFaults(inner, path, checked));
    if (isObject(value)) return value.type === UNKNOWN ? [] : [{ path: [...path, "type"], message: issue.message }];
  }
  return [{ path, message: issue.message }];
}

const rulesOutForm = ({ path, code }: z.core.$ZodIssue): boolean =>
  path.length === 0 ? code === "invalid_type" || code === "invalid_value" : path.length === 1 && path[0] === "type";

/** Gives the value at a path, or the unknown that contains it. */
function valueAt(root: unknown, path: PropertyKey[]): unknown {
  const step = (value: unknown, key: PropertyKey): unknown =>
    value === UNKNOWN ? value : (value as Record<PropertyKey, unknown> | undefined)?.[key];
  return path.reduce(step, root);
}

function describeUnknownKey(key: string, known: string[], spell: Spell): string {
  const meant = known.find((name) => name.toLowerCase() === camelCase(key).toLowerCase());
  const alias = key === "instructions" && known.includes("system") ? "system" : undefined;
  const name = meant ?? alias;
  return `is not a known key. ${name ? `Write it as ${spell(name)}.` : `Remove it, or use one of: ${known.map(spell).join(", ")}.`}`;
}

const NOUNS: Record<string, string> = {
  array: "a list",
  object: "an object",
  record: "an object",
  int: "a whole number",
  boolean: "true or false",
};

/** Gives the message for an issue whose schema has none. No message repeats the value, which may be secret. */
function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type": {
      const noun = NOUNS[issue.expected] ?? `a ${issue.expected}`;
      return issue.input == null ? `is missing. Give ${noun}.` : `has the wrong type. Give ${noun}.`;
    }
    case "invalid_value":
      return `is not one of the allowed values. Use ${issue.values.map((value) => JSON.stringify(value)).join(" or ")}.`;
    case "too_small":
      if (issue.origin === "number")
        return `is too small. Give ${issue.inclusive ? "at least" : "over"} ${issue.minimum}.`;
      return issue.origin === "string"
        ? "is empty. Give it a value."
        : `needs at least ${issue.minimum} entry. Add one.`;
    case "too_big":
      return issue.origin === "array"
        ? `has more than the limit of ${issue.maximum} entries. Remove some.`
        : `is over the limit of ${issue.maximum}. Lower it.`;
    default:
      return undefined;
  }
}
