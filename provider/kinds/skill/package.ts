import { createHash } from "node:crypto";
import { openAsBlob } from "node:fs";
import { text } from "node:stream/consumers";
import { unzipSync } from "fflate";
import { parse } from "yaml";
import { messageOf, UserError } from "../../model/errors";
import { asObject, asText, sortedBy } from "../../model/json";
import { type Content, digest, NotText, plainText } from "../content";
import { listFolder, MAX_MB } from "./folder";

const MANIFEST = "SKILL.md";

export async function fromFolder(folder: string): Promise<Content> {
  const blobs = new Map<string, Blob>();
  for (const [name, location] of await listFolder(folder)) blobs.set(name, await openAsBlob(location));
  return packageOf(blobs);
}

/** A version as the service gives it back. No result means that it is not one that a folder could equal. */
export async function fromZip(zip: Uint8Array): Promise<Content | undefined> {
  let size = 0;
  try {
    const entries = unzipSync(zip, {
      filter: ({ name, originalSize }) => (size += originalSize) <= MAX_MB * 2 ** 20 && !name.endsWith("/"),
    });
    const top = MANIFEST in entries ? "" : /^[^/]*\//;
    const blobs = Object.entries(entries).map(([name, bytes]) => [name.replace(top, ""), new Blob([bytes])] as const);
    return size > MAX_MB * 2 ** 20 ? undefined : await packageOf(new Map(blobs));
  } catch {
    return undefined;
  }
}

/** Takes the files by relative path. The hash is in every stack's state, so its recipe can never change. */
async function packageOf(blobs: Map<string, Blob>): Promise<Content> {
  const name = await nameIn(blobs.get(MANIFEST));
  const whole = createHash("sha256");
  const files: Content["files"] = [];
  for (const [path, blob] of sortedBy(blobs, ([key]) => key)) {
    const { hash, size } = await digest(blob);
    whole.update(`${hash}  ${path}\n`);
    // Sessions run on Linux, where a script with CRLF fails: every checkout uploads what was hashed.
    const plain = size === blob.size ? blob : new Blob([await text(plainText(blob))]);
    files.push({ filename: `${name}/${path}`, blob: plain });
  }
  return { hash: whole.digest("hex"), name, files };
}

async function nameIn(manifest: Blob | undefined): Promise<string> {
  if (!manifest) throw new UserError(`has no ${MANIFEST}. Give the folder that holds it, in that spelling.`);
  const refusal = (reason: string): UserError => new UserError(`holds a ${MANIFEST} ${reason}.`);
  const markdown = await text(plainText(manifest)).catch((error: unknown) => {
    throw error instanceof NotText ? refusal("that is not UTF-8. Save it in that encoding") : error;
  });
  const yaml = /^---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)/s.exec(markdown)?.[1];
  if (yaml === undefined)
    throw refusal("with no front matter. Start it with name and description between two --- lines");
  let fields: unknown;
  try {
    fields = parse(yaml, { prettyErrors: false, logLevel: "error" });
  } catch (error) {
    throw refusal(`whose front matter is not YAML (${messageOf(error)}). Quote any value that holds a colon`);
  }
  const { name, description } = asObject(fields);
  if (!/^[a-z\d_-]{1,64}$/.test(asText(name))) throw refusal("with no valid name. Use 1 to 64 of a-z, 0-9, - and _");
  if (asText(description).trim() === "") throw refusal("with no description. Say in it when to use the skill");
  return asText(name);
}
