// Turns a spec into the data of a file. It follows each kind's field table and references.
import { applyChanges, diffSpecs, EVERYTHING } from "../../core/changes";
import { derivedNames, type Spec } from "../../core/fields";
import {
  asObject,
  asObjects,
  asText,
  asTexts,
  type JsonObject,
  mapKeys,
  mapValues,
  omit,
  withoutEmpty,
} from "../../core/json";
import { snakeCase } from "../../core/text";
import { LIVE_VALUE } from "../../core/unsupplied";
import { agent } from "../../kinds/agent";
import { agentToWire } from "../../kinds/agent/wire";
import type { Kind } from "../../kinds/kind";
import { toSnake } from "../../kinds/wire";
import { uniqueStem } from "../load/layout";
import { isVerbatim } from "../load/shape";
import { isUnknownType, likelyTypeMistake } from "../load/tool-types";
import { type Links, withReferences } from "./links";
import { isVariableMap } from "./secrets";

/** Gives the part of a spec that a file can spell out: no write-only secret, and nothing that comes from content. */
export function declarable({ fields, remote }: Kind, spec: Spec): Spec {
  const secrets = diffSpecs(fields, {}, spec, EVERYTHING).filter((change) => remote.writesSecret?.(change));
  const removals = secrets.map((change) => ({ ...change, to: undefined }));
  return omit(applyChanges(fields, spec, removals, []), derivedNames(fields));
}

/** Hides the values that read back in plain but may be secret, except those that `isPlain` accepts. */
export function hideValues(kind: Kind, spec: Spec, isPlain: (field: string, key: string) => boolean): Spec {
  return mapValues(spec, (value, field) =>
    isVariableMap(kind, field)
      ? mapValues(asObject(value), (it, key) => (isPlain(field, key) ? it : LIVE_VALUE))
      : value,
  );
}

/** Gives the data of a file that declares this spec. Each value that the spec omits is a `$var` named after `prefix`. */
export function toFileData(kind: Kind, spec: Spec, links: Links, prefix: string): JsonObject {
  const data = structuredClone(kind === agent ? agentData(spec) : argumentData(kind, spec));
  for (const { path } of kind.inputs.omittedValues?.({ ...spec, adoptId: kind.idPrefix }) ?? []) {
    const name = [prefix];
    let parent: Record<PropertyKey, unknown> = data;
    for (const [depth, step] of path.entries()) {
      const isUsers = depth > 0 && isVerbatim(kind, [snakeCase(String(path[0]))]);
      const key = typeof step === "string" && !isUsers ? snakeCase(step) : step;
      name.push(typeof key === "number" ? entryName(parent[key]) : String(key));
      if (depth < path.length - 1) parent = parent[key] as JsonObject;
      else parent[key] = { $var: name.join(".") };
    }
  }
  return withReferences(kind, data, links);
}

/** Lists the names that a file's data gives to `$var` or `$ref`. A tool's schema may have such keys of its own. */
export function valuesOf(key: "$var" | "$ref", data: unknown): string[] {
  if (Array.isArray(data)) return data.flatMap((item) => valuesOf(key, item));
  const { [key]: name, ...rest } = omit(asObject(data), ["input_schema"]);
  return [...asTexts([name]), ...Object.values(rest).flatMap((item) => valuesOf(key, item))];
}

/** A position would change with the list, so an entry is named by the path of its URL. */
function entryName(entry: unknown): string {
  const url = asText(asObject(entry).url);
  return uniqueStem(URL.canParse(url) ? new URL(url).pathname : "", new Set(), "entry");
}

function argumentData(kind: Kind, spec: Spec): JsonObject {
  const entries = Object.keys(omit(kind.fields, derivedNames(kind.fields))).map((field) => {
    const key = snakeCase(field);
    return [key, isVerbatim(kind, [key]) ? escapeVarKeys(spec[field]) : toSnake(spec[field])] as const;
  });
  return withoutEmpty(Object.fromEntries(entries));
}

/** An agent file has the API's own shape, which differs from the arguments' for tools. */
function agentData(spec: Spec): JsonObject {
  const { system, tools, ...wire } = agentToWire(spec) as JsonObject;
  const tool = (entry: JsonObject): unknown => {
    if (!isUnknownType(entry.type)) return entry;
    return entry.type === "raw" || likelyTypeMistake(entry.type)
      ? { type: "raw", wire: escapeVarKeys(entry) }
      : escapeVarKeys(entry);
  };
  return withoutEmpty({
    name: wire.name,
    description: wire.description,
    model: wire.model,
    tools: asObjects(tools).map(tool),
    ...wire,
    metadata: escapeVarKeys(wire.metadata),
    // The prompt comes last, so that a long one does not hide the permissions.
    system,
  });
}

/** A key of the user's that would read as a variable gets one more `$`. */
const escapeVarKeys = (value: unknown): unknown => mapKeys(value, (key) => key.replace(/^(?=\$+var$)/, "$"));
