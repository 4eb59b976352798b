import * as z from "zod";
import { equalTo, objectKeys, unset, withReplyKeys } from "../reply-keys";
import { argumentsOf, byType, filled, hostName, object } from "../schema";
import type { fields } from "./definition";

const names = z.array(filled).nullish();

const setupScript = z
  .string()
  .refine((script) => Buffer.byteLength(script) <= 64 * 1024, { error: "is over the limit of 64 KB. Shorten it." })
  .nullish();

const scripts = {
  setupScript: setupScript.describe(
    "A Bash script of up to 64 KB, which runs when a session starts. If it fails, so does the session.",
  ),
  startupScript: z
    .string()
    .nullish()
    .describe("A script that runs each time a sandbox starts or resumes. Without it, one set elsewhere is kept."),
};

const packages = withReplyKeys(
  object({
    apt: names.describe("Debian packages."),
    npm: names.describe("Node packages, such as typescript@5."),
    pip: names.describe("Python packages, such as ruff==0.6.9."),
  }),
  {
    type: equalTo("packages"),
    cargo: unset,
    gem: unset,
    go: unset,
  },
);

const limits = {
  allowedHosts: z
    .array(hostName)
    .nullish()
    .describe("The hosts that sessions may reach. The type `limited` may also reach services that Qoder deems safe."),
  allowMcpServers: z.boolean().nullish().describe("Lets sessions reach their agent's MCP servers."),
  allowPackageManagers: z.boolean().nullish().describe("Lets sessions reach package registries."),
};

// Replies spell out every limit, even for `unrestricted`.
const networking = withReplyKeys(byType({ unrestricted: {}, limited: limits, allowed_hosts: limits }), {
  allowedHosts: unset,
  allowMcpServers: unset,
  allowPackageManagers: unset,
});

const args = argumentsOf<typeof fields>({
  name: filled.describe("The name in the console. The default is the file's stem."),
  description: z.string().nullish().describe("What the environment is for."),
  config: byType({
    cloud: {
      packages: packages.nullish().describe("What is installed when a session starts."),
      ...scripts,
      networking: networking.nullish().describe("What sessions can reach. Without it, Qoder decides."),
    },
    self_hosted: scripts,
  })
    .nullish()
    .describe("Where sessions run, and with what. Changing its type replaces the environment."),
});

export const schema = withReplyKeys(args, objectKeys("environment"));
