import * as pulumi from "@pulumi/pulumi";
import * as qoder from "pulumi-qoder";

// pulumi config set repository https://github.com/<owner>/<name>
// pulumi config set --secret githubToken
const config = new pulumi.Config();
const repository = config.require("repository");
const githubToken = config.requireSecret("githubToken");
const mcpServerUrl = "https://mcp.example.com/github";

const review = new qoder.Skill("review", { path: "skills/review" });

const reviewer = new qoder.Agent("reviewer", {
  model: "ultimate",
  system: "You review commits. Never push.",
  // An edit in the skill's folder adds a version, and this agent and its deployment follow in the same `pulumi up`.
  skills: [review],
  mcpServers: [{ name: "github", url: mcpServerUrl }],
  // Nobody is there at night to approve a call, so each tool is either allowed or absent.
  tools: [
    qoder.tools.builtIn({ allow: ["Read", "Write", "Grep", "Glob"] }),
    qoder.tools.mcp("github", { allow: ["list_commits", "get_commit", "create_issue"], others: "deny" }),
  ],
});

const vault = new qoder.Vault("github");

const credential = new qoder.Credential("github", {
  vaultId: vault.id,
  auth: { type: "static_bearer", mcpServerUrl, token: githubToken },
});

const sandbox = new qoder.Environment("sandbox", {
  config: { type: "cloud", networking: { type: "limited", allowedHosts: ["github.com"], allowMcpServers: true } },
});

const notes = new qoder.MemoryStore("notes", { description: "Your notes: the findings that you have reported." });

const nightly = new qoder.Deployment(
  "nightly",
  {
    agent: reviewer,
    environmentId: sandbox.id,
    vaultIds: [vault.id],
    resources: [
      { type: "github_repository", url: repository, authorizationToken: githubToken },
      { type: "memory_store", memoryStoreId: notes.id, access: "read_write" },
    ],
    schedule: { expression: "0 2 * * 2-6", timezone: "UTC" },
    budget: { maxCreditCost: "50" },
    initialEvents: [{ type: "user.message", content: [{ type: "text", text: "Review the last day's commits." }] }],
  },
  // The deployment names only the vault, and must not run before the credential is in it.
  { dependsOn: [credential] },
);

export const skillVersion = review.latestVersion;
export const agentVersion = reviewer.version;
export const upcomingRuns = nightly.upcomingRunsAt;
