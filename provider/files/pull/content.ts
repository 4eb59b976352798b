// Pulls a version that someone added to a skill into the skill's folder.
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../../core/errors";
import { asText } from "../../core/json";
import type { Content } from "../../kinds/content";
import { listFolder } from "../../kinds/skill/folder";
import { readFolder } from "../../kinds/skill/package";
import { contentWarnings, textFilesWhere } from "../from-live/content";
import type { Write } from "../from-live/writes";
import { patchFor } from "../load/patches";
import type { Pulled } from "./pull";
import type { PullRequest } from "./sides";

const OVERWRITTEN =
  "the folder now has the skill's files, in place of any edit that was not applied yet. Read the diff.";

/** Gives what a skill's folder uploads now. */
async function readLocalContent(folder: string): Promise<Content & { bytes: Map<string, Uint8Array> }> {
  const [{ files }, content] = [await listFolder(folder), await readFolder(folder)];
  return { ...content, bytes: new Map([...files].map(([path, location]) => [path, readFileSync(location)])) };
}

export async function pullContent(request: PullRequest): Promise<Pulled> {
  const { live, deployed, seen, containsSecret, looksSecret } = request;
  const folder = request.file.content ?? "";
  const nothing: Pulled = { changed: [], warnings: [], mayBeLocalEdit: false, render: () => [] };
  const notPulled = (reason: string): Pulled => ({ ...nothing, warnings: [`its content was not pulled: ${reason}`] });
  const { content } = live;
  if (content === undefined || deployed?.ignored.includes("contentHash")) return nothing;
  if (typeof content === "string") return notPulled(content);
  const local = await readLocalContent(folder).catch(errorMessage);
  if (typeof local === "string") return notPulled(`the folder ${local}`);
  if (content.hashes.includes(local.bytesHash)) return nothing;

  const applied = asText(deployed?.spec.bytesHash ?? deployed?.spec.contentHash);
  // Before the first apply no hash says whether the folder has been edited since the import.
  const mayBeLocalEdit = deployed ? content.hashes.includes(applied) : seen !== undefined;
  if (deployed && !mayBeLocalEdit && ![local.bytesHash, local.textHash].includes(applied)) {
    return notPulled(
      "the folder has a change that the skill lacks. Undo that change and pull again, or merge by hand.",
    );
  }
  if (request.intoPatch && !("path" in patchFor(request.file.saved, request.stack))) {
    const reason = `the folder serves ${request.otherStacks.join(", ")} too. To change it for all, add --shared.`;
    return { ...notPulled(reason), mayBeLocalEdit };
  }
  const differs = ([path, bytes]: [string, Uint8Array]): boolean =>
    !local.bytes.has(path) || Buffer.compare(bytes, local.bytes.get(path) ?? bytes) !== 0;
  const files = new Map([...content.files].filter(differs));
  const removed = [...local.bytes.keys()].filter((path) => !content.files.has(path));
  if (textFilesWhere({ files }, containsSecret).length > 0) {
    return notPulled("it contains a key, a token or a secret of the stack. Take it out in the console.");
  }
  const blocked = [...files.keys()].find((path) => !isWritable(folder, path, local.bytes.has(path)));
  if (blocked) return notPulled(`${blocked} would replace a link, or something that the skill leaves out. Move that.`);

  const writes: Write[] = [
    ...removed.map((path) => ({ path: join(folder, path), remove: true as const })),
    ...[...files].map(([path, text]) => ({ path: join(folder, path), text, isNew: !local.bytes.has(path) })),
  ];
  const changed = [...files.keys(), ...removed].sort();
  const overwrites = changed.length > 0 && (!deployed || mayBeLocalEdit);
  return {
    changed,
    warnings: [
      ...(overwrites ? [`${changed.join(", ")}: ${OVERWRITTEN}`] : []),
      ...contentWarnings({ ...content, files }, looksSecret),
    ],
    mayBeLocalEdit,
    isComplete: true,
    render: () => writes,
  };
}

/** A write must not follow a link, nor replace a file that the skill does not upload. */
function isWritable(folder: string, path: string, isUploaded: boolean): boolean {
  return path.split("/").every((_part, depth, parts) => {
    const found = lstatSync(join(folder, ...parts.slice(0, depth + 1)), { throwIfNoEntry: false });
    return !found || (depth < parts.length - 1 ? found.isDirectory() : found.isFile() && isUploaded);
  });
}
