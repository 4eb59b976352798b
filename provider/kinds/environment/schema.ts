import * as z from "zod";
import { equalTo, objectKeys, unset, withReplyKeys } from "../reply-keys";
import { argumentsOf, byType, filled, hostName, object } from "../schema";
import type { fields } from "./definition";

const names = z.array(filled).nullish();

const setupScript = z
  .string()
  .refine((script) => Buffer.byteLength(script) <= 64 * 1024, { error: "is over the limit of 64 KB. Shorten it." })
  .nullish();

const scripts = { setupScript, startupScript: z.string().nullish() };

const packages = withReplyKeys(object({ apt: names, npm: names, pip: names }), {
  type: equalTo("packages"),
  cargo: unset,
  gem: unset,
  go: unset,
});

const limits = {
  allowedHosts: z.array(hostName).nullish(),
  allowMcpServers: z.boolean().nullish(),
  allowPackageManagers: z.boolean().nullish(),
};

// Replies spell out every limit, even for `unrestricted`.
const networking = withReplyKeys(byType({ unrestricted: {}, limited: limits, allowed_hosts: limits }), {
  allowedHosts: unset,
  allowMcpServers: unset,
  allowPackageManagers: unset,
});

const args = argumentsOf<typeof fields>({
  name: filled,
  description: z.string().nullish(),
  config: byType({
    cloud: { packages: packages.nullish(), ...scripts, networking: networking.nullish() },
    self_hosted: scripts,
  }).nullish(),
});

export const schema = withReplyKeys(args, objectKeys("environment"));
