import type { QoderClient } from "../../api/client";
import { path } from "../../api/path";
import { metadata, scalar, type Spec } from "../../model/fields";
import { asObject, isEmpty, type JsonObject } from "../../model/json";
import { plainSpec, reshaped, sortedNames } from "../canonical";
import { tree } from "../fields";
import type { Kind, Observed, Write } from "../kind";
import { patchOf, toCamel, toSnake, usualRoutes } from "../wire";
import { canonicalNetworking, grant } from "./networking";

const toWire = ({ name, description = "", config }: Spec): JsonObject => ({
  name,
  description,
  config: toSnake(config),
});

export const environment: Kind = {
  type: "Environment",
  noun: "environment",
  idPrefix: "env_",
  nameField: "name",
  disposals: ["archive", "delete"],
  fields: {
    name: scalar(),
    description: scalar(),
    // The service's default for `networking` is not documented, so it is ours only while it is declared.
    config: tree(["packages"], { optional: (leaf) => leaf === "networking", filled: true }),
    metadata: metadata(),
  },
  fixed: ({ field, leaf }) => field === "config" && (leaf === "type" || leaf === ""),
  granting: ["config"],
  grant,
  loadRules: () => import("./schema.js"),
  canonical,
  read: ({ name, description, config }) => ({ spec: canonical({ name, description, config: toCamel(config) }) }),
  ...usualRoutes("/environments", toWire),
  update,
};

function canonical(args: JsonObject): Spec {
  const config = reshaped(args.config ?? {}, ({ type, packages, setupScript, networking }) => ({
    type: type ?? "cloud",
    packages: reshaped(packages, ({ apt, npm, pip }) => ({
      apt: sortedNames(apt),
      npm: sortedNames(npm),
      pip: sortedNames(pip),
    })),
    setupScript,
    networking: canonicalNetworking(networking),
  }));
  return plainSpec({ ...args, config }, ["name", "description", "config"]);
}

/** `config` is replaced whole, so the buckets that were mounted elsewhere go back with it. They keep their secrets. */
function update(api: QoderClient, { id, reply }: Observed, write: Write): Promise<JsonObject> {
  const body = patchOf(toWire(write.next), write);
  const { storage } = asObject(reply?.config);
  const carries = body.config !== undefined && !isEmpty(asObject(storage).buckets);
  return api.request({
    method: api.settings.dialect === "replace" ? "PUT" : "POST",
    path: path`/environments/${id}`,
    body: carries ? { ...body, config: { ...asObject(body.config), storage } } : body,
    beta: carries ? ["oss-bucket-2026-09-23"] : [],
  });
}
