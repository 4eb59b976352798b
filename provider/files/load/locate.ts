import { asList, asObject, isObject } from "../../core/json";
import { formatPath, snakeCase } from "../../core/text";
import type { Fault } from "../../kinds/kind";
import type { FileFault } from "../yaml/faults";
import type { Path, Source } from "../yaml/source";
import { trimPart } from "./text-parts";
import { isToolMap, pathInToolMap } from "./tool-map";

const MAX_KEY_SHOWN = 128;

/** Gives a fault its file and line. Its path is spelled as in the file. */
export function locate(source: Source, { path, message }: Fault): FileFault {
  const { file, stack, data, parts } = source;
  const inBody = path[0] === "system" && trimPart(parts.body) && !("system" in data);
  const inFile =
    path[0] === "tools" && isToolMap(data.tools) ? pathInToolMap(data.tools, data.mcp_servers, path) : path;
  const line = inBody ? source.bodyLine : source.findLine(inFile);
  const shown = inFile.map((step) => (typeof step === "string" ? step.slice(0, MAX_KEY_SHOWN) : step));
  return { file, line, ...(stack && { stack }), message: `${formatPath(shown) || (stack ? "it" : "It")} ${message}` };
}

/** Turns a path in the arguments into the path in the file. */
export function filePath(value: unknown, [step, ...rest]: Path): PropertyKey[] {
  if (step === undefined) return [];
  if (typeof step !== "string") return [step, ...filePath(asList(value)[Number(step)], rest)];
  const object = asObject(value);
  const spelled = step === "system" && "instructions" in object ? "instructions" : snakeCase(step);
  const key = Object.hasOwn(object, step) ? step : spelled;
  // A tool of an unknown type is its own `wire`.
  if (step === "wire" && isObject(value) && value.type !== "raw") return filePath(value, rest);
  return [key, ...filePath(object[key], rest)];
}
