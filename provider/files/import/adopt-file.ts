import { existsSync } from "node:fs";
import { asText, isEmpty, isObject, jsonEqual, sortedBy } from "../../core/json";
import { type Folder, localName } from "../from-live/folder";
import type { Write } from "../from-live/writes";
import type { Adoption } from "../load/adoptions";
import { editSource } from "../yaml/edit";
import { renderYaml } from "../yaml/render";
import { type IsTyped, parseSource, readText } from "../yaml/source";

const HEADER = `# What is true of this stack's account only: the id of each object that it takes over instead of creating it.
# \`pins\` hold a $ref at an old version. An \`external\` object has no file, and is only referred to.
# \`seen\` is what the import saw, so that the first apply notices a change made since.
`;

/** A skill's version is a text of digits. */
const isTyped: IsTyped = ([, key, target]) => key === "external" || String(target).startsWith("agents/");

/** Gives the write that puts these entries, by address, into the adopt file, unless it has them all. */
export function writeAdoptions(folder: Folder, adoptions: ReadonlyMap<string, Adoption>): Write[] {
  const path = folder.adoptFile;
  const changed = [...adoptions].filter(([address, adoption]) => !jsonEqual(folder.adoptions.get(address), adoption));
  if (changed.length === 0) return [];
  const entries = sortedBy(changed, ([address]) => address).map(([address, { id, seen, pins, external }]) => {
    const more = { ...(seen && { seen }), ...(!isEmpty(pins) && { pins }), ...(external && { external }) };
    return [localName(folder, address), isEmpty(more) ? id : { id, ...more }] as const;
  });
  if (!existsSync(path)) {
    const text = HEADER + renderYaml(Object.fromEntries(entries));
    return [{ path, text, isNew: true }];
  }
  const source = parseSource(path, readText(path), isTyped);
  // An object that has moved to another address loses its former line.
  const keyById = new Map(changed.map(([address, { id }]) => [id, localName(folder, address)]));
  const others = Object.entries(source.data).filter(([key, value]) => {
    const id = asText(isObject(value) ? value.id : value);
    return (keyById.get(id) ?? key) === key;
  });
  return [
    {
      path,
      text: editSource(source, { before: source.data, after: Object.fromEntries([...others, ...entries]) }),
      isNew: false,
    },
  ];
}
