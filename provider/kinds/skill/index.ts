import type { Part, QoderClient } from "../../api/client";
import { ApiError } from "../../api/errors";
import { path } from "../../api/path";
import { metadata, scalar, type Spec } from "../../model/fields";
import { asText, type JsonObject, withoutEmpty } from "../../model/json";
import { plainSpec } from "../canonical";
import { LocalContent, metadataPart } from "../content";
import type { Kind, Known, Observed, Write } from "../kind";

const source = new LocalContent(
  async (folder) => (await import("./package.js")).fromFolder(folder),
  ({ name }) => ({ name }),
);

export const skill: Kind = {
  type: "Skill",
  noun: "skill",
  idPrefix: "skill_",
  nameField: "displayTitle",
  disposals: ["delete"],
  fields: {
    name: scalar({ replaces: true }),
    displayTitle: scalar({ replaces: true }),
    contentHash: scalar(),
    metadata: metadata({ replaces: true }),
  },
  derived: ["name", "contentHash"],
  source,
  loadRules: () => import("./schema.js"),
  canonical: (args) => plainSpec(args, ["name", "displayTitle", "contentHash"]),
  collection: () => "/skills",
  read: (reply) => ({
    spec: { displayTitle: reply.display_title },
    facts: { latestVersion: versionIn(reply.latest_version), source: reply.source ?? "custom" },
  }),
  recall,
  inspect,
  content: (spec) => asText(spec.contentHash),
  async create(api, spec, idempotencyKey) {
    const title = { name: "display_title", value: asText(spec.displayTitle) };
    const form = [...(await partsOf(spec)), title, metadataPart(spec)];
    return api.request({ method: "POST", path: "/skills", form, idempotencyKey });
  },
  update,
};

/** Older servers give a number. A skill whose versions were all deleted has none. */
const versionIn = (value: unknown): string => (typeof value === "number" ? String(value) : asText(value));

async function partsOf(spec: Spec): Promise<Part[]> {
  return (await source.filesOf(spec)).map((file) => ({ name: "files", ...file }));
}

async function update(api: QoderClient, { id }: Observed, { next }: Write): Promise<JsonObject> {
  const added = await api.request({ method: "POST", path: path`/skills/${id}/versions`, form: await partsOf(next) });
  const reply = await api.request({ method: "GET", path: path`/skills/${id}` });
  // Pins must get the version that we made. If another has followed it already, that shows as drift.
  return { ...reply, latest_version: added.version ?? reply.latest_version };
}

/** Versions never change, so the content is what we knew for as long as the latest is the one that we knew. */
function recall({ spec, facts }: Observed, known: Known): Spec {
  const ours =
    known.source === "state" ? known.facts?.latestVersion === facts.latestVersion : known.source !== "adopted";
  return withoutEmpty({ ...spec, name: known.spec.name, contentHash: ours ? known.spec.contentHash : undefined });
}

/** Reads a version that we do not know. It may be our own, whose reply was lost. What cannot be read counts as other. */
async function inspect(api: QoderClient, { id, spec, facts }: Observed): Promise<Spec> {
  const version = asText(facts.latestVersion);
  if (spec.contentHash || !version) return spec;
  try {
    const zip = await api.download(path`/skills/${id}/versions/${version}/content`);
    const content = await (await import("./package.js")).fromZip(zip);
    return content ? { ...spec, name: content.name, contentHash: content.hash } : spec;
  } catch (error) {
    if (error instanceof ApiError && [302, 403, 404, 405].includes(error.status ?? 0)) return spec;
    throw error;
  }
}
