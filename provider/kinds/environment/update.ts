import type { QoderClient } from "../../api/client";
import { path } from "../../api/path";
import { asObject, asObjects, isEmpty, isObject, type JsonObject, omit, withoutEmpty } from "../../model/json";
import { carry, type Refused, sendCarrying } from "../carry";
import type { Observed } from "../kind";

const CONFIG_KEYS = ["type", "packages", "setup_script", "startup_script", "networking"];
const PACKAGE_KEYS = ["type", "apt", "npm", "pip"];
const NETWORKING_KEYS = ["type", "allowed_hosts", "allow_mcp_servers", "allow_package_managers"];

/** Sends a patch. `config` is replaced whole, so it must include its unmanaged keys, such as storage buckets. */
export function sendUpdate(api: QoderClient, { id, reply }: Observed, patch: JsonObject): Promise<JsonObject> {
  const { config } = patch;
  const live = asObject(reply?.config);
  return sendCarrying(
    (refused) => (isObject(config) ? { ...patch, config: wholeConfig(config, live, refused) } : patch),
    (body) =>
      api.request({
        method: api.settings.dialect === "replace" ? "PUT" : "POST",
        path: path`/environments/${id}`,
        body,
        beta: asObject(body.config).storage ? ["oss-bucket-2026-09-23"] : [],
      }),
  );
}

/** A reply has each bucket's credential masked, as in `test****`. A bucket that is sent without one keeps its own. */
const withoutCredentials = (storage: JsonObject): JsonObject => ({
  ...storage,
  buckets: asObjects(storage.buckets).map((bucket) => omit(bucket, ["credential"])),
});

function wholeConfig(sent: JsonObject, live: JsonObject, refused: Refused): JsonObject {
  // Without buckets, no beta header is needed.
  const storage = isEmpty(withoutEmpty(asObject(live.storage))) ? null : withoutCredentials(asObject(live.storage));
  return {
    ...carry(sent, { ...live, storage }, CONFIG_KEYS, refused),
    ...withoutEmpty({
      // Replies also have empty lists for the reserved package managers, which cannot be written.
      packages: carry(asObject(sent.packages), withoutEmpty(asObject(live.packages)), PACKAGE_KEYS, refused),
      networking: isObject(sent.networking)
        ? carry(sent.networking, live.networking, NETWORKING_KEYS, refused)
        : undefined,
    }),
  };
}
