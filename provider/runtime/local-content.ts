import { text } from "node:stream/consumers";
import { ifUserError, UserError } from "../core/errors";
import { derivedNames, type Spec } from "../core/fields";
import { type JsonObject, UNKNOWN } from "../core/json";
import { type Content, explainChangedContent, NotTextError, readPlainText } from "../kinds/content";
import type { Fault, Kind, Observed } from "../kinds/kind";
import type { FileChange } from "../records/types";
import type { Job } from "./run";

/** What content on the user's disk adds to the arguments. */
export interface LocalContent {
  fields?: Spec;
  /** The default name. */
  name?: string;
  content?: Content;
  faults?: Fault[];
  warnings?: string[];
}

/** Reads the content that the arguments point to. A path that is missing or no string is left to the kind's rules. */
export async function readLocalContent(
  kind: Kind,
  args: JsonObject,
  secret: string[],
  prior: Spec,
): Promise<LocalContent> {
  const source = kind.inputs.localContent;
  const path = source && args[source.argument];
  if (!source || typeof path !== "string" || path === "") return {};
  const refused = (message: string): LocalContent => ({ faults: [{ path: [source.argument], message }] });
  if (secret.includes(source.argument)) {
    return refused(
      "is secret, but a hash of its content is kept in plain state and at Qoder. Put secrets in a Credential, or " +
        `pass pulumi.unsecret(${source.argument}) if the content is not secret.`,
    );
  }
  if (path === UNKNOWN) {
    return { fields: Object.fromEntries(derivedNames(kind.fields).map((field) => [field, UNKNOWN])), name: UNKNOWN };
  }
  try {
    return await source.read(path, prior);
  } catch (error) {
    if (error instanceof UserError) return refused(error.message);
    throw error;
  }
}

/** A report has no diff of a larger file, nor of the files after this much text in all. */
const MAX_FILE_BYTES = 100_000;
const MAX_TOTAL_BYTES = 1_000_000;

/** Lists the files of a folder that differ from the live object's. There is no result if those cannot be read. */
export async function compareFiles(
  { kind, run }: Job,
  local: Content,
  live?: Observed,
): Promise<FileChange[] | undefined> {
  if (!local.files) return undefined;
  const remote = live && (await kind.remote.fetchContent?.(run.api, live).catch(ifUserError(undefined)));
  if (live && !remote) return undefined;
  const [had, has] = [new Map(Object.entries(remote?.files ?? {})), new Map(Object.entries(local.files))];
  const changes: FileChange[] = [];
  let room = MAX_TOTAL_BYTES;
  for (const path of [...new Set([...had.keys(), ...has.keys()])].sort()) {
    if (had.get(path) === has.get(path)) continue;
    const status = !had.has(path) ? "added" : has.has(path) ? "changed" : "removed";
    const blobs = [remote, local].map((content) => content?.open?.(path) ?? new Blob([]));
    const size = Math.max(...blobs.map((blob) => blob.size));
    const [from, to] = size <= Math.min(room, MAX_FILE_BYTES) ? await Promise.all(blobs.map(readIfText)) : [];
    const isText = from !== undefined && to !== undefined;
    if (isText) room -= size;
    changes.push({ path, status, ...(isText && { from, to }) });
  }
  return changes;
}

const readIfText = (blob: Blob): Promise<string | undefined> =>
  text(readPlainText(blob)).catch((error: unknown) =>
    error instanceof NotTextError ? undefined : explainChangedContent(error),
  );
