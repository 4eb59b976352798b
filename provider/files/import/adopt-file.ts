import { existsSync } from "node:fs";
import { isEmpty, jsonEqual, sortedBy } from "../../model/json";
import type { Adoption } from "../load/adoptions";
import { type Folder, localName } from "../write/folder";
import type { Write } from "../write/writes";
import { editSource } from "../yaml/edit";
import { renderYaml } from "../yaml/render";
import { type IsTyped, parseSource, readText } from "../yaml/source";

const AGENTS_HEADER = "# The agents that this stack takes over instead of creating them: file stem, then id.\n";
const TREE_HEADER = `# What is true of this stack's account only: the id of each object that it takes over instead of creating it.
# \`pins\` hold a $ref at an old version. An \`external\` object has no file, and is only referred to.
`;

/** A skill's version is a text of digits. */
const isTyped: IsTyped = ([, key, target]) => key === "external" || String(target).startsWith("agents/");

/** Gives the write that puts these entries, by address, into the adopt file, unless it has them all. */
export function writeAdoptions(folder: Folder, adoptions: ReadonlyMap<string, Adoption>): Write[] {
  const { adoptFile: path, isTree } = folder;
  const changed = [...adoptions].filter(([address, adoption]) => !jsonEqual(folder.adoptions.get(address), adoption));
  if (changed.length === 0) return [];
  const entries = sortedBy(changed, ([address]) => address).map(([address, { id, pins, external }]) => {
    const more = { ...(!isEmpty(pins) && { pins }), ...(external && { external }) };
    return [localName(folder, address), isEmpty(more) ? id : { id, ...more }] as const;
  });
  if (!existsSync(path)) {
    const text = (isTree ? TREE_HEADER : AGENTS_HEADER) + renderYaml(Object.fromEntries(entries));
    return [{ path, text, isNew: true }];
  }
  const source = parseSource(path, readText(path), isTyped);
  // An object that has moved to another address loses its former line.
  const keyById = new Map(changed.map(([address, { id }]) => [id, localName(folder, address)]));
  const others = Object.entries(source.data).filter(([key, value]) => {
    const id = (isTree ? folder.adoptions.get(key)?.id : undefined) ?? String(value);
    return (keyById.get(id) ?? key) === key;
  });
  return [{ path, text: editSource(source, { data: Object.fromEntries([...others, ...entries]) }), isNew: false }];
}
