import AdmZip from "adm-zip";
import type * as Yaml from "yaml";
import { z } from "zod";
import { invalid } from "../store/errors";
import { megabyte, type Upload } from "../store/uploads";
import { firstRepeat, nonEmpty, parse } from "../store/validation";

interface SkillFile {
  /** Includes the top-level directory. */
  path: string;
  bytes: Buffer;
  /** Unix permission bits. Only a zip can carry them. */
  mode: number;
}

export interface SkillPackage {
  name: string;
  description: string;
  files: SkillFile[];
}

// Loading yaml takes a quarter of the emulator's start, and only a skill needs it.
// eslint-disable-next-line @typescript-eslint/no-require-imports
const loadYaml = (): typeof Yaml => require("yaml") as typeof Yaml;

const defaultMode = 0o644;
const maxBytes = 50 * megabyte;
const tooLarge = "A skill must be at most 50 MB, zipped and unzipped.";

const frontMatter = z.object({
  name: z.string().refine((name) => /^[a-z\d_-]{1,64}$/.test(name), "must be 1 to 64 of a-z, 0-9, '-' and '_'"),
  description: nonEmpty(),
});

function unzip(zip: Buffer): SkillFile[] {
  try {
    const entries = new AdmZip(zip, { noSort: true }).getEntries().filter((entry) => !entry.isDirectory);
    // Sizes are summed before anything is inflated.
    if (entries.reduce((sum, { header }) => sum + header.size, 0) <= maxBytes) {
      return entries.map((entry) => ({
        path: entry.entryName,
        bytes: entry.getData(),
        mode: (entry.attr >>> 16) & 0o777 || defaultMode,
      }));
    }
  } catch {
    throw invalid("Field 'files' is not a valid zip archive.");
  }
  throw invalid(tooLarge);
}

export function zipPackage({ files }: SkillPackage): Buffer {
  const zip = new AdmZip();
  for (const { path, bytes, mode } of files) zip.addFile(path, bytes, "", mode);
  return zip.toBuffer();
}

function readFrontMatter(markdown: string): z.infer<typeof frontMatter> {
  const yaml = /^\uFEFF?---\r?\n(.*?)\r?\n---\s*$/ms.exec(markdown);
  if (yaml?.index !== 0) throw invalid("SKILL.md must start with YAML front matter.");
  let fields: unknown;
  try {
    fields = loadYaml().parse(yaml[1]!);
  } catch {
    throw invalid("The front matter of SKILL.md is not valid YAML.");
  }
  return parse(frontMatter, fields, "SKILL.md");
}

/** Reads one zip, or one part per file whose filename is its path. */
export function readPackage(parts: Upload[]): SkillPackage {
  if (parts.reduce((sum, { bytes }) => sum + bytes.length, 0) > maxBytes) throw invalid(tooLarge);
  const isZip = parts.length === 1 && !parts[0]!.filename.endsWith("SKILL.md");
  const files = isZip
    ? unzip(parts[0]!.bytes)
    : parts.map(({ filename, bytes }) => ({ path: filename, bytes, mode: defaultMode }));

  const paths = files.map(({ path }) => path);
  const unsafe = paths.find((path) => path.split("/").some((segment) => ["", ".", ".."].includes(segment)));
  const bad = unsafe ?? firstRepeat(paths);
  if (bad !== undefined) throw invalid(`The path '${bad}' is repeated or is not a plain relative path.`);
  const directory = paths[0]?.split("/")[0];
  if (!paths.every((path) => path.startsWith(`${directory}/`))) {
    throw invalid("A skill must have exactly one top-level directory.");
  }

  const manifest = files.find(({ path }) => path === `${directory}/SKILL.md`);
  if (!manifest) throw invalid("A skill must have a SKILL.md in its top-level directory.");
  const { name, description } = readFrontMatter(manifest.bytes.toString());
  if (name !== directory)
    throw invalid(`The top-level directory '${directory}' must be named '${name}', as in SKILL.md.`);
  return { name, description, files };
}
