import * as qoder from "pulumi-qoder";

const reviewer = new qoder.Agent("reviewer", {
  model: "ultimate",
  system: "Review the diff. Never push.",
  // The toolset is closed: a tool that is not named here is not granted.
  tools: [qoder.tools.builtIn({ allow: ["Read", "Grep"], ask: ["Bash"] })],
});

export const { id, version, capabilities } = reviewer;
