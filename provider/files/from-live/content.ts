// Downloads a skill's files, and checks that a folder can hold them.
import { isUtf8 } from "node:buffer";
import { basename } from "node:path";
import type { QoderClient } from "../../api/client";
import { ApiError } from "../../api/errors";
import { path as route } from "../../api/request";
import { UserError } from "../../core/errors";
import { asText } from "../../core/json";
import type { Observed } from "../../kinds/kind";
import { packageOf, unpack, uploadable } from "../../kinds/skill/package";
import { foldCase } from "../load/layout";

export interface Downloaded {
  /** The name in its SKILL.md. */
  name: string;
  /** The bytes of each file, by a relative path that stays inside the folder. */
  files: Map<string, Uint8Array>;
  /** The paths that an upload would leave out, such as `.env`. */
  excluded: string[];
  /** Every hash by which a spec may name this content, with or without the excluded files. */
  hashes: string[];
}

/** Gives the latest version's files, or else the reason why there are none. */
export async function downloadContent(client: QoderClient, { id, computed }: Observed): Promise<Downloaded | string> {
  const version = asText(computed.latestVersion);
  if (!version) return "it has no version.";
  const zip = await client.download(route`/skills/${id}/versions/${version}/content`).catch((error: unknown) => {
    if (error instanceof ApiError && [302, 403, 404, 405].includes(error.status ?? 0)) return undefined;
    throw error;
  });
  if (!zip) return "Qoder does not give its content back.";
  try {
    const all = unpack(zip);
    const files = uploadable(all);
    if (!fitsFolder([...files.keys()])) {
      return "its archive has a path that leaves its folder, or that not every file system can hold. Upload it again.";
    }
    const [kept, whole] = [await packageOf(files), await packageOf(all)];
    const excluded = [...all.keys()].filter((path) => !files.has(path.normalize()));
    return { name: kept.name, files, excluded, hashes: [kept, whole].flatMap((it) => [it.bytesHash, it.textHash]) };
  } catch (error) {
    return error instanceof UserError ? `its archive ${error.message}` : "its archive cannot be read.";
  }
}

/** Windows reads a backslash or a colon as part of a path, and macOS and Windows ignore case, so `.GIT` is Git's own. */
function fitsFolder(paths: string[]): boolean {
  const folded = new Set(paths.map(foldCase));
  const isName = (part: string): boolean =>
    !/^(\.git)?[. ]*$|["\\:\p{Cc}]/u.test(part) && Buffer.byteLength(part) <= 255;
  const fits = (path: string): boolean =>
    path.split("/").every((part, depth, parts) => isName(part) && !folded.has(parts.slice(0, depth).join("/")));
  return folded.size === paths.length && [...folded].every(fits);
}

/** Gives the paths of the text files that pass the test. */
export function textFilesWhere({ files }: Pick<Downloaded, "files">, test: (text: string) => boolean): string[] {
  return [...files].filter(([, bytes]) => isUtf8(bytes) && test(Buffer.from(bytes).toString())).map(([path]) => path);
}

export function contentWarnings(content: Omit<Downloaded, "hashes">, looksSecret: (text: string) => boolean): string[] {
  const dotenv = content.excluded.filter((path) => basename(path).toLowerCase().startsWith(".env"));
  return [
    ...textFilesWhere(content, looksSecret).map(
      (path) => `${path} may hold a secret. If so, move it to a credential before you commit.`,
    ),
    ...dotenv.map((path) => `${path} was not written, since it may hold secrets. The skill's next version lacks it.`),
  ];
}
