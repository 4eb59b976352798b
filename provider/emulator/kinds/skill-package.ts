import { unzipSync } from "fflate";
import { parse as parseYaml } from "yaml";
import { z } from "zod";
import { invalid } from "../store/errors";
import { megabyte, type Upload } from "../store/uploads";
import { filled, firstRepeat, parse } from "../store/validation";

export interface SkillPackage {
  name: string;
  description: string;
  /** By path, the top-level directory included. */
  files: Record<string, Buffer>;
}

const maxBytes = 50 * megabyte;
const tooLarge = "A skill must be at most 50 MB, zipped and unzipped.";

const frontMatter = z.object({
  name: z.string().refine((name) => /^[a-z\d_-]{1,64}$/.test(name), "must be 1 to 64 of a-z, 0-9, '-' and '_'"),
  description: filled(),
});

function unzip(zip: Buffer): [string, Buffer][] {
  let size = 0;
  let entries: Record<string, Uint8Array>;
  try {
    // Sizes are summed before anything is inflated.
    const filter = ({ name, originalSize }: { name: string; originalSize: number }): boolean =>
      (size += originalSize) <= maxBytes && !name.endsWith("/");
    entries = unzipSync(zip, { filter });
  } catch {
    throw invalid("Field 'files' is not a valid zip archive.");
  }
  if (size > maxBytes) throw invalid(tooLarge);
  return Object.entries(entries).map(([path, bytes]) => [path, Buffer.from(bytes)]);
}

function readFrontMatter(markdown: string): z.infer<typeof frontMatter> {
  const yaml = /^\uFEFF?---\r?\n(.*?)\r?\n---\s*$/ms.exec(markdown);
  if (yaml?.index !== 0) throw invalid("SKILL.md must start with YAML front matter.");
  let fields: unknown;
  try {
    fields = parseYaml(yaml[1]!);
  } catch {
    throw invalid("The front matter of SKILL.md is not valid YAML.");
  }
  return parse(frontMatter, fields, "SKILL.md");
}

/** Reads one zip, or one part per file whose filename is its path. */
export function readPackage(parts: Upload[]): SkillPackage {
  if (parts.reduce((sum, { bytes }) => sum + bytes.length, 0) > maxBytes) throw invalid(tooLarge);
  const isZip = parts.length === 1 && !parts[0]!.filename.endsWith("SKILL.md");
  const entries = isZip ? unzip(parts[0]!.bytes) : parts.map(({ filename, bytes }) => [filename, bytes] as const);

  const paths = entries.map(([path]) => path);
  const unsafe = paths.find((path) => path.split("/").some((segment) => ["", ".", ".."].includes(segment)));
  const bad = unsafe ?? firstRepeat(paths);
  if (bad !== undefined) throw invalid(`The path '${bad}' is repeated or is not a plain relative path.`);
  const directory = paths[0]?.split("/")[0];
  if (!paths.every((path) => path.startsWith(`${directory}/`))) {
    throw invalid("A skill must have exactly one top-level directory.");
  }

  const files = Object.fromEntries(entries);
  const manifest = files[`${directory}/SKILL.md`];
  if (!manifest) throw invalid("A skill must have a SKILL.md in its top-level directory.");
  const { name, description } = readFrontMatter(manifest.toString());
  if (name !== directory)
    throw invalid(`The top-level directory '${directory}' must be named '${name}', as in SKILL.md.`);
  return { name, description, files };
}
