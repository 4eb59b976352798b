// The program of the root Pulumi.yaml. `npm start` tells its story by changing `reviewerTools`.
const pulumi = require("@pulumi/pulumi");
const qoder = require("pulumi-qoder");

const reviewerTools = new pulumi.Config().get("reviewerTools") ?? "Read,Grep";

const reviewer = new qoder.Agent("reviewer", {
  model: "ultimate",
  system: "Review the diff. Never push.",
  tools: [qoder.tools.builtIn({ allow: reviewerTools.split(",") })],
});

const writer = new qoder.Agent("writer", {
  model: "ultimate",
  system: "Keep the changelog up to date.",
  tools: [qoder.tools.builtIn({ allow: ["Read"], ask: ["Write"] })],
});

exports.reviewerId = reviewer.id;
exports.writerId = writer.id;
