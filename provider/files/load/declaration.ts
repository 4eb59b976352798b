import { basename, extname } from "node:path";
import { argumentNames } from "../../core/fields";
import { asList, asTexts, jsonEqual, type JsonObject, omit, UNKNOWN } from "../../core/json";
import { camelCase, snakeCase } from "../../core/text";
import { agent } from "../../kinds/agent";
import type { Fault, Kind, RuleContext } from "../../kinds/kind";
import { validate } from "../../kinds/validate";
import { ignoredPaths } from "../../state/ignore-changes";
import { fail, throwIfAny } from "../yaml/faults";
import { parseSource, readText, type Source } from "../yaml/source";
import { type Entry, isContentFolder, isFormatOf, listPaths } from "./entries";
import { addressOf, holdsFolders, withArticle } from "./layout";
import { filePath, locate } from "./locate";
import { checkStackKeys, viewFor } from "./patches";
import { resolveInProject } from "./project";
import type { Reference } from "./reference";
import { fileRules, OPTION_KEYS } from "./schema";
import type { Project } from "./stack-files";
import { resolveReferences, type Template, toTemplate, typedPlaces } from "./template";
import { shortFormNames } from "./tool-names";
import { knownValue, variableFaults, type Vars } from "./variables";

interface FileOptions {
  ignoreChanges: string[];
  protect?: boolean;
  retainOnDelete?: boolean;
  aliases: string[];
}

export interface SavedFile extends Entry {
  /** The whole file, with every stack's patch. For a skill that has only its folder, it is empty and names the folder. */
  saved: Source;
}

export interface DeclaredFile extends SavedFile {
  /** The file as one stack reads it. */
  source: Source;
  /** The resource's arguments, which still contain references. `resolveReferences` replaces them. */
  args: JsonObject;
  references: Reference[];
  options: FileOptions;
  /** The absolute path of the file or folder that is uploaded. */
  content?: string;
}

/** Gives the file's address, and then those that it had before it was renamed. */
export const addressesOf = ({ kind, address, options }: DeclaredFile): string[] => [
  address,
  ...options.aliases.map((stem) => addressOf(kind, stem)),
];

/** These rules depend on the stack, so the provider checks them again. */
const ANY_STACK: RuleContext = { extraBuiltInTools: "any", adopted: true };

/** Reads one file, or one `text` that is meant for it, and checks the stacks that it names. */
export function readSaved(entry: Entry, text?: string, project?: () => Project | undefined): SavedFile {
  const saved = readSource(entry.kind, entry.path, text);
  checkStackKeys(saved, project);
  return { ...entry, saved };
}

/** Reads and checks one file, or one `text` that is meant for it. */
export const readDeclaration = (entry: Entry, vars: Vars, text?: string, stack = ""): DeclaredFile =>
  declareIn(readSaved(entry, text), vars, stack);

/** Checks what a file declares in one stack. It throws all its faults at once. */
export function declareIn(entry: SavedFile, vars: Vars, stack: string): DeclaredFile {
  const { kind, stem } = entry;
  const source = viewFor(kind, entry.saved, stack);
  const template = toTemplate(kind, source, entry.folder);
  const content = findContent(template);
  const { args, references, faults } = template;
  const known = knownArguments({ kind, stem, args }, vars);
  const broken = checkRules({ kind, source }, known, ANY_STACK);
  // A misplaced key is not also reported as misspelled, nor is a `$ref` in it reported as misplaced.
  const isAtOrBelow = (path: Fault["path"], above: Fault["path"]): boolean =>
    above.length > 0 && jsonEqual(above, path.slice(0, above.length));
  const own = faults.filter(({ path }) => !broken.some((fault) => isAtOrBelow(path, fault.path)));

  const all = [...own, ...variableFaults(kind, references, vars), ...ignoreFaults(kind, known), ...broken];
  throwIfAny(all.map((fault) => locate(source, fault)).sort((a, b) => (a.line ?? 0) - (b.line ?? 0)));
  return { ...entry, source, args: omit(args, OPTION_KEYS), references, options: readOptions(kind, known), content };
}

function readSource(kind: Kind, file: string, text?: string): Source {
  if (text === undefined && isContentFolder(kind, file)) {
    // A Git submodule that is not checked out is an empty folder, and must not look like a deleted skill.
    if (listPaths(file).length > 0) return { ...parseSource(`${file}.yaml`, ""), file };
    fail(
      file,
      "It has no SKILL.md and no skills. Remove it if it was a team's folder, or check it out if it is a submodule.",
    );
  }
  if (kind !== agent && !isFormatOf(kind, file)) {
    fail(file, `It is not ${withArticle(kind)} file. Name it .yaml, .yml or .json.`);
  }
  const saved = text ?? readText(file);
  // Some kinds require no key, so a file that was emptied by accident would reset its object.
  if (kind !== agent && saved.trim() === "") fail(file, "It is empty. Write its keys, or {} for the defaults.");
  return parseSource(file, saved, typedPlaces(kind));
}

/** Makes the path of the uploaded content absolute. For a skill it defaults to the folder of the same stem. */
function findContent({ kind, file, folder, args, faults }: Template): string | undefined {
  const key = kind.inputs.localContent?.argument;
  if (!key) return undefined;
  const ownFolder = basename(file, isContentFolder(kind, file) ? "" : extname(file));
  const path = args[key] ?? (holdsFolders(kind) ? ownFolder : undefined);
  if (typeof path !== "string" || path === "" || path === UNKNOWN) return undefined;
  const found = resolveInProject(file, path, folder);
  args[key] = "target" in found ? found.target : UNKNOWN;
  if ("target" in found) return found.target;
  faults.push({ path: [key], message: found.fault });
  return undefined;
}

/** Gives the arguments that are known before a preview. */
export function knownArguments(file: Pick<DeclaredFile, "kind" | "stem" | "args">, vars: Vars): JsonObject {
  const { kind, stem, args } = file;
  const known = resolveReferences(args, (reference) => knownValue(kind, vars, reference), { keepNulls: true });
  const { nameField } = kind.inputs;
  return nameField ? { ...known, [nameField]: known[nameField] ?? stem } : known;
}

export function checkRules(
  file: Pick<DeclaredFile, "kind" | "source">,
  known: JsonObject,
  context: RuleContext,
): Fault[] {
  const { kind, source } = file;
  return validate(kind, fileRules(kind), known, { ...context, spell: snakeCase }).map(
    ({ path, message, fileMessage = message }) => ({
      // The toolsets that the short form expands to are not in the file.
      path: path[0] === "tools" && shortFormNames(source.data.tools) ? ["tools"] : filePath(source.data, path),
      message: fileMessage,
    }),
  );
}

const topKeys = (kind: Kind): string[] => argumentNames(kind.fields).map(snakeCase);

function ignoreFaults(kind: Kind, { ignoreChanges }: JsonObject): Fault[] {
  return asList(ignoreChanges).flatMap((path, index) => {
    try {
      if (typeof path === "string" && path !== UNKNOWN) ignoredPaths([path], topKeys(kind));
      return [];
    } catch {
      const remedy = `Name a whole field (${topKeys(kind).join(", ")}), or metadata.<key>.`;
      return [{ path: ["ignore_changes", index], message: `cannot hold ${JSON.stringify(path)}. ${remedy}` }];
    }
  });
}

function readOptions(kind: Kind, { ignoreChanges, protect, retainOnDelete, aliases }: JsonObject): FileOptions {
  const texts = (list: unknown): string[] => asTexts(list).filter((item) => item !== UNKNOWN);
  return {
    ignoreChanges: texts(ignoreChanges).map((path) => (topKeys(kind).includes(path) ? camelCase(path) : path)),
    aliases: texts(aliases).map((stem) => stem.normalize("NFC")),
    ...(typeof protect === "boolean" && { protect }),
    ...(typeof retainOnDelete === "boolean" && { retainOnDelete }),
  };
}
