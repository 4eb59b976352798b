import type { QoderClient } from "../../api/client";
import { path } from "../../api/request";
import { isEmpty, isObject, type JsonObject, omit, withoutEmpty } from "../../core/json";
import * as read from "../../core/readers";
import { carry, type Refused, sendCarrying } from "../carry";
import type { Observed } from "../kind";

const CONFIG_KEYS = ["type", "packages", "setup_script", "startup_script", "networking"];
const PACKAGE_KEYS = ["type", "apt", "npm", "pip"];
const NETWORKING_KEYS = ["type", "allowed_hosts", "allow_mcp_servers", "allow_package_managers"];

const readStorage = read.object({ buckets: read.list(read.record) });

/** Reads the parts of `config`, in the API's shape, that may have keys which this package does not manage. */
export const readConfig = read.object({ packages: read.record, storage: readStorage });

type WireConfig = read.Result<typeof readConfig>;

/** Sends a patch. `config` is replaced whole, so it must include its unmanaged keys, such as storage buckets. */
export function sendUpdate(api: QoderClient, { id, reply }: Observed, patch: JsonObject): Promise<JsonObject> {
  const [config, live = {}] = [readConfig(patch.config), readConfig(reply?.config)];
  return sendCarrying(
    (refused) => (config ? { ...patch, config: wholeConfig(config, live, refused) } : patch),
    (body) =>
      api.request({
        method: api.settings.dialect === "replace" ? "PUT" : "POST",
        path: path`/environments/${id}`,
        body,
        beta: readConfig(body.config)?.storage ? ["oss-bucket-2026-09-23"] : [],
      }),
  );
}

/** A reply has each bucket's credential masked, as in `test****`. A bucket that is sent without one keeps its own. */
const withoutCredentials = (storage: read.Result<typeof readStorage>): JsonObject => ({
  ...storage,
  buckets: (storage.buckets ?? []).map((bucket) => omit(bucket, ["credential"])),
});

function wholeConfig(sent: WireConfig, live: WireConfig, refused: Refused): JsonObject {
  // Without buckets, no beta header is needed.
  const storage = live.storage && !isEmpty(withoutEmpty(live.storage)) ? withoutCredentials(live.storage) : null;
  return {
    ...carry(sent, { ...live, storage }, CONFIG_KEYS, refused),
    ...withoutEmpty({
      // Replies also have empty lists for the reserved package managers, which cannot be written.
      packages: carry(sent.packages ?? {}, withoutEmpty(live.packages ?? {}), PACKAGE_KEYS, refused),
      networking: isObject(sent.networking)
        ? carry(sent.networking, live.networking, NETWORKING_KEYS, refused)
        : undefined,
    }),
  };
}
