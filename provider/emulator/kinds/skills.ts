import { z } from "zod";
import { invalid, notFound } from "../store/errors";
import type { Kind, Stored } from "../store/kind";
import { newId, nowMicros, timestamp } from "../store/stamps";
import { metadataPart, uploads } from "../store/uploads";
import { filled, parse } from "../store/validation";
import type { WireObject } from "../types";
import { readPackage, type SkillPackage } from "./skill-package";

export interface SkillVersion extends SkillPackage {
  id: string;
  skill_id: string;
  /** The time of its creation in epoch microseconds. */
  version: string;
}

export interface Skill extends Stored {
  display_title: string;
  source: "custom";
  /** The name outlives the versions, which are oldest first. */
  hidden: { name: string; versions: SkillVersion[] };
}

const versionForm = z.strictObject({ files: uploads });
const skillForm = versionForm.extend({ display_title: filled().optional(), metadata: z.string().optional() });

function newVersion(skill_id: string, contents: SkillPackage): SkillVersion {
  return { ...contents, id: newId("skillver"), skill_id, version: String(nowMicros()) };
}

export const skills: Kind<Skill> = {
  collection: "skills",
  type: "skill",
  prefix: "skill",
  label: "Skill",
  archivable: false,
  deleteReply: { type: "skill_deleted" },
  filters: {
    source: (skill, source) => skill.source === source,
    display_title: (skill, title) => skill.display_title === title,
  },

  create(body, base) {
    const sent = parse(skillForm, body);
    const first = newVersion(base.id, readPackage(sent.files));
    return {
      ...base,
      display_title: sent.display_title ?? first.name,
      source: "custom",
      metadata: metadataPart(sent.metadata),
      hidden: { name: first.name, versions: [first] },
    };
  },

  view({ hidden }) {
    const latest = hidden.versions.at(-1);
    return { latest_version: latest?.version ?? null, description: latest?.description ?? "" };
  },
};

export function withVersion(skill: Skill, body: unknown): Skill {
  const { name, versions } = skill.hidden;
  const added = newVersion(skill.id, readPackage(parse(versionForm, body).files));
  if (added.name !== name) throw invalid(`The name in SKILL.md must be '${name}' in every version.`);
  return { ...skill, hidden: { name, versions: [...versions, added] } };
}

/** The version with this number, or the latest. */
export function versionOf(skill: Skill, number?: string): SkillVersion {
  const found = skill.hidden.versions.findLast(({ version }) => number === undefined || version === number);
  if (!found) throw notFound("Skill version", number ?? "latest");
  return found;
}

export function withoutVersion(skill: Skill, number: string): Skill {
  const versions = skill.hidden.versions.toSpliced(skill.hidden.versions.indexOf(versionOf(skill, number)), 1);
  return { ...skill, hidden: { ...skill.hidden, versions } };
}

export function showVersion({ files, ...fields }: SkillVersion): WireObject {
  return { ...fields, type: "skill_version", directory: fields.name, created_at: timestamp(Number(fields.version)) };
}
