import * as pulumi from "@pulumi/pulumi";
import * as qoder from "pulumi-qoder";

const catalog = qoder.getToolCatalogOutput({
  ids: ["search", "source_summary"],
  // After `pulumi config set catalogDigest <digest>`, a change to these entries stops the preview.
  expectDigest: new pulumi.Config().get("catalogDigest"),
});

const researcher = new qoder.Agent("researcher", {
  model: "ultimate",
  system: "Answer from sources, and cite each one.",
  // These become custom tools: the agent asks for a call, and your own client carries it out.
  tools: catalog.apply(({ tools }) => tools.map((tool) => qoder.tools.fromCatalog(tool))),
});

export const { capabilities } = researcher;
export const digest = catalog.digest;
