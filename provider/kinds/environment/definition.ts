import { metadataField, scalarField, type SpecFrom } from "../../core/fields";
import { textsIn } from "../../core/json";
import { mergeParts } from "../../core/merge-parts";
import { objectField } from "../fields";

export interface Config {
  type: "cloud" | "self_hosted";
  packages?: Partial<Record<"apt" | "npm" | "pip", string[]>>;
  setupScript?: string;
  startupScript?: string;
  networking?: {
    type: "allowed_hosts" | "limited" | "unrestricted";
    allowedHosts?: string[];
    allowMcpServers?: true;
    allowPackageManagers?: true;
  };
}

const SCRIPTS = ["setupScript", "startupScript"];

/** Gives a package's name, as `a` for `a==1.0` or `@scope/a` for `@scope/a@1`. A host or a URL stays as it is. */
const withoutVersion = (entry: string): string => /^@?[\w./-]+(?= *[=<>~!@])/.exec(entry)?.[0] ?? entry;

export const fields = {
  name: scalarField(),
  description: scalarField(),
  config: objectField<Config>(["packages"], {
    optional: (leaf) => leaf === "networking" || leaf === "startupScript",
    filled: true,
    describedByGrant: (leaf) => leaf === "networking",
    mergeLeaf: (sides) => mergeParts(sides, withoutVersion),
    affects: { code: ({ leaf }) => SCRIPTS.includes(leaf) || leaf.startsWith("packages") },
    text: (leaf, value) =>
      SCRIPTS.includes(leaf) || leaf.startsWith("packages.") ? textsIn(value).join("\n") : undefined,
  }),
  metadata: metadataField(),
};

export type EnvironmentSpec = SpecFrom<typeof fields>;

export const definition = { type: "Environment", fields };
