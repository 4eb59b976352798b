export { isObject, type JsonObject } from "../model/json";

/** The value of a JSON text, or undefined if it is not one. The parser's own error is dropped: it quotes the text. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
