import { win32 } from "node:path";
import type { JsonObject } from "../../core/json";
import { agent } from "../../kinds/agent";
import type { Kind } from "../../kinds/kind";
import type { Path } from "../yaml/source";
import { addressOf, parseAddress, subfolderOf, withArticle } from "./layout";
import { readProjectText } from "./project";
import { referencePlace, type ReferencePlace, takesText, typesAt } from "./shape";

/** `{ $var: name }`, `{ $file: path }`, or `{ $ref: address }`, of which `{ $agent: stem }` is a case. */
export class Reference {
  /** The kind and the address of the object that a `$ref` names. */
  readonly kind?: Kind;
  readonly address: string = "";
  /** This is set if a `$ref` resolves to an id with a version, and not to the id alone. */
  readonly pin?: ReferencePlace["pin"];
  readonly latest: boolean = false;
  /** The JSON types that the place of a `$var` takes. */
  readonly types: readonly string[] = [];
  /** The absolute path and the content of a `$file`. */
  readonly target?: string;
  readonly text?: string;

  constructor(
    readonly to: "var" | "ref" | "file",
    /** The variable's name, the object's stem, or the file's path as it is written. */
    readonly name: string,
    readonly path: Path,
    details: Partial<Reference> = {},
  ) {
    Object.assign(this, details);
  }
}

const KEYS = ["$var", "$ref", "$agent", "$file"];

/**
 * Reads a `$ref`, `$var` or `$file` object, or says what is wrong with it. Among the user's own keys, as in
 * `metadata` or a tool of an unknown type, only `$var` is special.
 */
export function readReference(
  value: JsonObject,
  path: Path,
  { kind, file, folder }: { kind: Kind; file: string; folder?: string },
  hasOwnKeys: boolean,
): Reference | { key: string; message: string } | undefined {
  const key = KEYS.find((each) => each in value);
  if (!key || (key !== "$var" && hasOwnKeys && (path[0] === "tools" || !takesText(kind, path)))) return undefined;
  const { [key]: name, ...rest } = value;
  const read = (text: string): Reference | string => {
    if (key === "$ref" || key === "$agent") return readRef(key, text, rest, path, referencePlace(kind, path));
    if (Object.keys(rest).length > 0) {
      const escape = key === "$var" ? ", or write $$var for a key named $var" : "";
      return `stands for the whole value. Remove the keys beside it${escape}.`;
    }
    if (key === "$var") return new Reference("var", text, path, { types: typesAt(kind, path) });
    if (!takesText(kind, path)) return "stands only for a text. Write this value in the file itself.";
    if (path[0] === kind.inputs.localContent?.argument) return "is not needed here. Write the path itself.";
    const content = readProjectText(file, text, folder);
    return "fault" in content ? content.fault : new Reference("file", text, path, content);
  };
  const result = typeof name === "string" && name !== "" ? read(name) : "needs a name. Give one.";
  return typeof result === "string" ? { key, message: result } : result;
}

function readRef(key: string, name: string, rest: JsonObject, path: Path, place?: ReferencePlace): Reference | string {
  if (!place) return "stands only where the id of another object does. Write the value, or use a $var.";
  const { target, pin, allowsLatest } = place;
  const named = key === "$agent" ? { kind: agent, stem: name.normalize("NFC") } : parseAddress(name);
  if (!named) {
    const stem = win32.basename(name).replace(/\.(ya?ml|json|md)$/, "") || "<stem>";
    return `is not a subfolder and a stem. Write it as ${JSON.stringify(addressOf(target, stem))}.`;
  }
  if (named.kind !== target) {
    return `names ${withArticle(named.kind)}, where ${withArticle(target)} is needed. Write { $ref: ${subfolderOf(target)}/<stem> }.`;
  }
  const latest = allowsLatest === true && rest.version === "latest";
  if (Object.keys(rest).length > Number(latest)) {
    if (!pin) return "stands for the whole value. Remove the keys beside it.";
    const mayStay = allowsLatest ? "; only version: latest may stay" : "";
    return `follows that ${target.noun}'s version. Remove the keys beside it${mayStay}. A pin to an old version goes in _adopt.<stack>.yaml.`;
  }
  const address = addressOf(target, named.stem);
  return new Reference("ref", named.stem, path, { kind: target, address, pin, latest });
}
