import * as z from "zod";
import { byType, hostName, metadataSchema, object } from "../schema";

const names = z.array(z.string().min(1)).nullish();

const setupScript = z
  .string()
  .refine((script) => Buffer.byteLength(script) <= 64 * 1024, { error: "is over the limit of 64 KB. Shorten it." })
  .nullish();

const networking = byType({
  unrestricted: {},
  limited: {
    allowedHosts: z.array(hostName()).nullish(),
    allowMcpServers: z.boolean().nullish(),
    allowPackageManagers: z.boolean().nullish(),
  },
});

export const schema = object({
  name: z.string().min(1),
  description: z.string().nullish(),
  config: byType({
    cloud: {
      packages: object({ apt: names, npm: names, pip: names }).nullish(),
      setupScript,
      networking: networking.nullish(),
    },
    self_hosted: { setupScript },
  }).nullish(),
  metadata: metadataSchema,
});
