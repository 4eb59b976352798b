import * as pulumi from "@pulumi/pulumi";
import * as qoder from "pulumi-qoder";

const agents = qoder.agentsFromDirectory("agents", {
  vars: { github_mcp_url: new pulumi.Config().require("githubMcpUrl") },
});

export const ids = Object.fromEntries(Object.entries(agents).map(([name, agent]) => [name, agent.id]));
