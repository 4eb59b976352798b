import * as pulumi from "@pulumi/pulumi";
import { isDeeperThan, MAX_SCHEMA_DEPTH, packed, withPayload } from "../../core/deep-json";
import { UserError } from "../../core/errors";
import { isObject } from "../../core/json";
import { isPlain, mapInputList } from "./inputs";

/** Turns each schema in an agent's `tools` that is too deep for the engine into text. */
export function withPackedTools(args: Record<string, unknown>): Record<string, unknown> {
  const packTool = (tool: unknown, index: number): unknown =>
    isObject(tool) ? withPayload(tool, (payload, key) => pack(payload, `tools[${index}].${key}`)) : tool;
  return { ...args, tools: mapInputList(args.tools, packTool) };
}

function pack(payload: unknown, path: string): unknown {
  if (isDeeperThan(payload, MAX_SCHEMA_DEPTH)) {
    throw new UserError(
      `${path} is nested deeper than the limit of ${MAX_SCHEMA_DEPTH} levels, or holds itself. Simplify it.`,
    );
  }
  // The depth of an output's value is known only once it resolves.
  return isPlain(payload) ? packed(payload) : pulumi.output(payload as object).apply(packed);
}
