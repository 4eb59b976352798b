import { z } from "zod";
import { invalid } from "../store/errors";
import { type Context, createdAtFilters, type Kind, requireBeta, type Stored } from "../store/kind";
import { anyObject, isObject, merge, nonEmpty, parse } from "../store/validation";
import type { EmulatorSettings } from "../types";

const names = z.array(nonEmpty()).optional();
const setup_script = z
  .string()
  .refine((script) => Buffer.byteLength(script) <= 64 * 1024, "must be at most 64 KB")
  .optional();
const startup_script = z.string().optional();

const networking = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("unrestricted") }),
  z.strictObject({
    type: z.enum(["limited", "allowed_hosts"]),
    allowed_hosts: names,
    allow_mcp_servers: z.boolean().optional(),
    allow_package_managers: z.boolean().optional(),
  }),
]);

const config = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("self_hosted"), setup_script, startup_script }),
  z.strictObject({
    type: z.literal("cloud"),
    setup_script,
    startup_script,
    packages: z.strictObject({ apt: names, npm: names, pip: names }).optional(),
    networking: networking.optional(),
    storage: z.strictObject({ buckets: z.array(anyObject).max(8) }).optional(),
  }),
]);

const creation = z.strictObject({
  name: nonEmpty(),
  description: z.string().optional(),
  config: config.optional(),
  metadata: anyObject.optional(),
});
const change = creation.partial();

type Bucket = Record<string, unknown>;

export interface Config {
  [key: string]: unknown;
  type: string;
  networking?: { type: string; allowed_hosts?: string[] };
  storage?: { buckets: Bucket[] };
}

const LIMITED_NETWORK_HOSTS = ["github.com", "pypi.org", "registry.npmjs.org"];

/** Whether a sandbox with this config can connect to a host. A pattern in the list admits nothing. */
export function reachesHost({ networking }: Config, host: string, settings: EmulatorSettings): boolean {
  if (!networking || networking.type === "unrestricted" || settings.ignoreNetworking) return true;
  const unlisted = networking.type === "limited" ? (settings.limitedNetworkHosts ?? LIMITED_NETWORK_HOSTS) : [];
  return [...(networking.allowed_hosts ?? []), ...unlisted].some((each) => each.toLowerCase() === host.toLowerCase());
}

/** A bucket that is sent without a credential keeps its own. Any credential that is sent is stored, a masked one too. */
function withCredentials(buckets: Bucket[], prior?: Config): Bucket[] {
  const kept = ({ name }: Bucket): unknown => prior?.storage?.buckets.find((each) => each.name === name)?.credential;
  return buckets.map((bucket) => ({ ...bucket, credential: bucket.credential ?? kept(bucket) }));
}

function maskedBucket({ credential, ...bucket }: Bucket): Bucket {
  if (!isObject(credential)) return bucket;
  return { ...bucket, credential: { access_key_id: `${String(credential.access_key_id).slice(0, 4)}****` } };
}

/** Returns a config as it is stored, with every default and the reserved package managers. */
function withDefaults(sent: z.infer<typeof config>, context: Context, prior?: Config): Config {
  const { refuseNetworking, refuseAllowedHostsType, defaultNetworking = "limited" } = context.settings;
  const script = { setup_script: sent.setup_script || undefined, startup_script: sent.startup_script || undefined };
  if (sent.type === "self_hosted") return { type: sent.type, ...script };
  if (sent.storage) requireBeta(context, "oss-bucket-2026-09-23", "environments with storage buckets");
  if (sent.networking && refuseNetworking) throw invalid('Invalid request body: unknown field "networking"');
  if (sent.networking?.type === "allowed_hosts" && refuseAllowedHostsType) {
    throw invalid("Field 'config.networking.type' must be one of: limited, unrestricted.");
  }
  const unset = { type: defaultNetworking, allowed_hosts: [], allow_mcp_servers: false, allow_package_managers: false };
  return {
    type: sent.type,
    ...script,
    packages: { type: "packages", apt: [], cargo: [], gem: [], go: [], npm: [], pip: [], ...sent.packages },
    networking: { ...unset, ...sent.networking },
    storage: sent.storage && { buckets: withCredentials(sent.storage.buckets, prior) },
  };
}

export const environments: Kind<Stored & { name: string; config: Config }> = {
  collection: "environments",
  type: "environment",
  prefix: "env",
  label: "Environment",
  removal: ["archive", "delete"],
  filters: createdAtFilters,

  create(body, base, context) {
    const { config = { type: "cloud" }, ...fields } = parse(creation, body);
    return merge({ ...base, description: "", config: withDefaults(config, context) }, fields);
  },

  update(current, body, context) {
    const { config, ...fields } = parse(change, body);
    return merge(current, { ...fields, ...(config && { config: withDefaults(config, context, current.config) }) });
  },

  view: ({ config }, settings) => ({
    config: {
      ...config,
      networking: settings.dropEnvironmentNetworking ? undefined : config.networking,
      storage: config.storage && { buckets: config.storage.buckets.map(maskedBucket) },
    },
  }),
};
