import { createHash } from "node:crypto";
import { openAsBlob } from "node:fs";
import { buffer } from "node:stream/consumers";
import { unzipSync, type Zippable, zipSync } from "fflate";
import { UserError } from "../../core/errors";
import { sortedBy } from "../../core/json";
import { type Content, explainChangedContent, hashBlob, readPlainText } from "../content";
import { isExcludedByDefault } from "./exclusions";
import { listFolder, MAX_MB } from "./folder";
import { MANIFEST, readSkillName } from "./manifest";
import { screenFiles } from "./screening";

/** A shebang line, with or without a BOM before it, or the start of a Linux binary. The bytes are read as Latin-1. */
const PROGRAM_STARTS = ["#!", "\xef\xbb\xbf#!", "\x7fELF"];
const SCRIPT_PATH = /\.(sh|bash)$|^(scripts|bin)\/.*\.(py|js|mjs|cjs|ts|rb|pl|php|zsh)$/;

interface Member {
  /** The path inside the archive. */
  path: string;
  blob: Blob;
  executable: boolean;
  /** Whether it has a BOM or CRLF that the upload leaves out. */
  normalized: boolean;
}

export async function readFolder(folder: string): Promise<Content> {
  const listing = await listFolder(folder);
  const { files, warnings } = listing;
  const blobs = new Map<string, Blob>();
  for (const [path, location] of files) blobs.set(path, await openAsBlob(location));
  const content = await buildPackage(blobs);
  await screenFiles(listing);
  return { ...content, warnings };
}

/** Gives the files of a downloaded version by relative path. It throws unless the archive is one that Qoder takes. */
export function unpack(zip: Uint8Array): Map<string, Uint8Array> {
  let size = 0;
  const entries = unzipSync(zip, {
    filter: ({ name, originalSize }) => (size += originalSize) <= MAX_MB * 2 ** 20 && !name.endsWith("/"),
  });
  if (size > MAX_MB * 2 ** 20) throw new UserError(`holds more than ${MAX_MB} MB.`);
  const top = MANIFEST in entries ? "" : /^[^/]*\//;
  return new Map(Object.entries(entries).map(([name, bytes]) => [name.replace(top, ""), bytes]));
}

/** Gives those of a version's files that an upload of the same folder would have. */
export function uploadable(files: Map<string, Uint8Array>): Map<string, Uint8Array> {
  return new Map(
    [...files].filter(([path]) => !isExcludedByDefault(path)).map(([path, bytes]) => [path.normalize(), bytes]),
  );
}

export const packageOf = (files: Map<string, Uint8Array>): Promise<Content> =>
  buildPackage(new Map([...files].map(([path, bytes]) => [path, new Blob([bytes])])));

/**
 * Reads a version as the service gives it back. It gives nothing for an archive that is no valid skill. A skill that was
 * uploaded by hand may contain files that we never upload, so it matches an `adoptedHash` that lacks only those.
 */
export async function readZip(zip: Uint8Array, adoptedHash?: string): Promise<Content | undefined> {
  try {
    const files = unpack(zip);
    const reduced = adoptedHash === undefined ? undefined : await packageOf(uploadable(files));
    return reduced && reduced.bytesHash === adoptedHash ? reduced : await packageOf(files);
  } catch {
    return undefined;
  }
}

/** Takes the files by relative path. The hashes are in every stack's state, so the way to compute them can never change. */
async function buildPackage(blobs: Map<string, Blob>): Promise<Content> {
  const name = await readSkillName(blobs.get(MANIFEST));
  const [bytesHasher, textHasher] = [createHash("sha256"), createHash("sha256")];
  const members: Member[] = [];
  const files = new Map<string, string>();
  for (const [path, blob] of sortedBy(blobs, ([key]) => key)) {
    const { bytesHash, textHash } = await hashBlob(blob);
    const executable = await isProgram(path, blob);
    // Sessions run on Linux, where a script with CRLF fails. In any other file, line ends may be data.
    const normalized = (executable || path === MANIFEST) && textHash !== bytesHash;
    files.set(path, normalized ? textHash : bytesHash);
    bytesHasher.update(`${files.get(path)}  ${path}\n`);
    textHasher.update(`${textHash}  ${path}\n`);
    members.push({ path: `${name}/${path}`, blob, executable, normalized });
  }
  return {
    name,
    bytesHash: bytesHasher.digest("hex"),
    textHash: textHasher.digest("hex"),
    size: members.reduce((sum, { blob }) => sum + blob.size, 0),
    files: Object.fromEntries(files),
    open: (path) => blobs.get(path),
    upload: () => zip(members).catch(explainChangedContent),
  };
}

/** The mode on disk is not consulted, because a checkout on Windows has none. */
async function isProgram(path: string, blob: Blob): Promise<boolean> {
  if (SCRIPT_PATH.test(path)) return true;
  const head = Buffer.from(await blob.slice(0, 8).arrayBuffer()).toString("latin1");
  return PROGRAM_STARTS.some((start) => head.startsWith(start));
}

const UNIX = 3;

/** The same files always give the same archive. */
async function zip(members: Member[]): Promise<Blob> {
  const entries: Zippable = {};
  for (const { path, blob, executable, normalized } of members) {
    const bytes = normalized ? await buffer(readPlainText(blob)) : new Uint8Array(await blob.arrayBuffer());
    entries[path] = [bytes, { os: UNIX, attrs: (executable ? 0o100755 : 0o100644) * 2 ** 16 }];
  }
  // A zip stores local time, so a local date is the same in every time zone.
  return new Blob([zipSync(entries, { mtime: new Date(2000, 0, 1, 12) })], { type: "application/zip" });
}
