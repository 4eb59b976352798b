import { isObject, type JsonObject, parseJson, stableJson } from "./json";

// Pulumi's protocol cannot carry a deeply nested value. A custom tool's schema or a raw tool that is too deep for it
// travels through the engine, and is stored in state, as JSON text. Shallower ones keep their shape.

export const MAX_SCHEMA_DEPTH = 100;
const MAX_PLAIN_DEPTH = 24;
const TEXT_KEY = "pulumi.json";

/** Instances of classes, such as Pulumi's outputs and resources, count as leaves. */
export function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  if (!Array.isArray(value) && prototype !== null && Object.getPrototypeOf(prototype) !== null) return false;
  return levels === 0 || Object.values(value).some((child) => isDeeperThan(child, levels - 1));
}

/** Turns a deep value into a form that the engine can carry. Its `type` stays readable. */
export function packed(value: unknown): unknown {
  if (!isObject(value) || !isDeeperThan(value, MAX_PLAIN_DEPTH)) return value;
  return { type: typeof value.type === "string" ? value.type : null, [TEXT_KEY]: stableJson(value) };
}

export function unpacked(value: unknown): unknown {
  const text = isObject(value) && Object.keys(value).length === 2 ? value[TEXT_KEY] : undefined;
  // If the text is not JSON, the key is the user's own.
  return (typeof text === "string" ? parseJson(text) : undefined) ?? value;
}

/** Applies `convert` to the free-form part of a tool: a custom tool's schema, or a raw tool's wire object. */
export function withPayload(tool: JsonObject, convert: (payload: unknown, key: string) => unknown): JsonObject {
  const key = ["inputSchema", "wire"].find((name) => tool[name] !== undefined);
  return key ? { ...tool, [key]: convert(tool[key], key) } : tool;
}

/** Restores the deep values in the `tools` output. */
export function unpackedTools(tools: unknown): unknown {
  return Array.isArray(tools)
    ? tools.map((tool: unknown) => (isObject(tool) ? withPayload(tool, unpacked) : tool))
    : tools;
}
