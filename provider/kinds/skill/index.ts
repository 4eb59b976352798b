import type { Part, QoderClient } from "../../api/client";
import { ApiError } from "../../api/errors";
import { path } from "../../api/request";
import { asText, type JsonObject, withoutEmpty } from "../../core/json";
import { type Content, LocalContent } from "../content";
import type { Kind, Observed, PriorSpec, UpdateRequest } from "../kind";
import { plainNodes } from "../node";
import { buildSpec } from "../normalize";
import { textParts, type Wire } from "../wire";
import { definition, fields, type SkillSpec } from "./definition";

const localContent = new LocalContent(
  async (folder) => (await import("./package.js")).readFolder(folder),
  ({ name, bytesHash, textHash }, prior) => {
    // Earlier releases normalized every text, so their state has `textHash` and no `bytesHash`. That hash is kept
    // until the bytes change, so that an upgrade adds no version.
    const unchanged = prior.contentHash === textHash && (prior.bytesHash ?? bytesHash) === bytesHash;
    return { name, contentHash: unchanged ? textHash : bytesHash };
  },
  { isFolder: true },
);

export const skill: Kind<SkillSpec> = {
  ...definition,
  noun: "skill",
  idPrefix: "skill_",
  inputs: {
    nameField: "displayTitle",
    localContent,
    normalize: (args) => buildSpec(fields, args),
  },
  remote: {
    listReturnsFullObjects: true,
    collection: () => "/skills",
    parse: (reply) => ({
      spec: { displayTitle: reply.display_title, name: undefined, contentHash: undefined, bytesHash: undefined },
      computed: { latestVersion: parseVersion(reply.latest_version), source: reply.source ?? "custom" },
    }),
    restoreWriteOnlyFields,
    fetchMissingFields,
    fetchContent: downloadLatest,
    currentVersion: ({ computed }) => asText(computed.latestVersion),
    isMadeByService: (reply) => reply.source === "qoder",
    async create(api, spec, idempotencyKey) {
      const wire: Wire<Omit<SkillSpec, "name" | "contentHash" | "bytesHash">> = { display_title: spec.displayTitle };
      const form = [await archivePart(spec), ...textParts(wire, spec.metadata)];
      return api.request({ method: "POST", path: "/skills", form, idempotencyKey });
    },
    update,
  },
  node: plainNodes("skill"),
  concurrency: { by: "read-first" },
  removal: { routes: ["delete"], guards: "users" },
};

/** Older servers give a number. A skill whose versions were all deleted has none. */
const parseVersion = (value: unknown): string => (typeof value === "number" ? String(value) : asText(value));

/** Only `contentHash` selects the content, because in a merged spec `bytesHash` is still that of the live version. */
async function archivePart({ name = "skill", contentHash }: SkillSpec): Promise<Part> {
  return { name: "files", filename: `${name}.zip`, blob: await localContent.upload({ contentHash }) };
}

async function update(api: QoderClient, { id }: Observed, { next }: UpdateRequest<SkillSpec>): Promise<JsonObject> {
  const form = [await archivePart(next)];
  const added = await api.request({ method: "POST", path: path`/skills/${id}/versions`, form });
  const reply = await api.request({ method: "GET", path: path`/skills/${id}` });
  // Pins must get the version that this update made. If someone has added a newer one, that shows as drift.
  return { ...reply, latest_version: added.version ?? reply.latest_version };
}

/** Versions never change, so the prior hashes are valid for as long as the latest version is the same. */
function restoreWriteOnlyFields({ spec, computed }: Observed<SkillSpec>, prior: PriorSpec<SkillSpec>): SkillSpec {
  const fromState = prior.source === "state";
  const sameVersion = fromState ? prior.computed?.latestVersion === computed.latestVersion : prior.source !== "adopted";
  const { name, contentHash } = prior.spec;
  const bytesHash = fromState ? prior.spec.bytesHash : contentHash;
  return withoutEmpty({ ...spec, name, ...(sameVersion && { contentHash, bytesHash }) });
}

/**
 * Downloads a version whose hash is not known. This stack may have uploaded it and lost the reply. A version that
 * cannot be downloaded counts as different from the desired one.
 */
async function fetchMissingFields(
  api: QoderClient,
  live: Observed<SkillSpec>,
  prior: PriorSpec<SkillSpec>,
): Promise<SkillSpec> {
  const { spec } = live;
  const adoptedHash = prior.source === "adopted" ? prior.spec.bytesHash : undefined;
  const content = spec.contentHash ? undefined : await downloadLatest(api, live, adoptedHash);
  return content ? { ...spec, name: content.name, contentHash: content.bytesHash, bytesHash: content.bytesHash } : spec;
}

async function downloadLatest(
  api: QoderClient,
  { id, computed }: Pick<Observed, "id" | "computed">,
  adoptedHash?: string,
): Promise<Content | undefined> {
  const version = asText(computed.latestVersion);
  if (!version) return undefined;
  try {
    const zip = await api.download(path`/skills/${id}/versions/${version}/content`);
    return await (await import("./package.js")).readZip(zip, adoptedHash);
  } catch (error) {
    if (error instanceof ApiError && [302, 403, 404, 405].includes(error.status ?? 0)) return undefined;
    throw error;
  }
}
