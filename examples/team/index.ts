import * as qoder from "pulumi-qoder";

const triager = new qoder.Agent("triager", {
  model: "ultimate",
  description: "Finds the cause of a reported fault.",
  system: "Read the report and the code, and name the cause. Change nothing.",
  mcpServers: [{ name: "tracker", url: "https://mcp.example.com/tracker" }],
  tools: [
    qoder.tools.builtIn({ allow: ["Read", "Grep", "Glob"] }),
    // Tools that the server adds later stay denied too.
    qoder.tools.mcp("tracker", { allow: ["get_issue", "search_issues"], others: "deny" }),
  ],
});

const fixer = new qoder.Agent("fixer", {
  model: "ultimate",
  description: "Fixes a fault whose cause is known.",
  system: "Write a failing test, make it pass, and open a pull request.",
  mcpServers: [{ name: "github", url: "https://mcp.example.com/github" }],
  tools: [
    qoder.tools.builtIn({ allow: ["Read", "Grep", "Edit", "Write"], ask: ["Bash"] }),
    qoder.tools.mcp("github", { ask: ["merge_pull_request"], deny: ["delete_repo"] }),
  ],
});

const lead = new qoder.Agent("lead", {
  model: "ultimate",
  system: "Have the triager find the cause of each report, then have the fixer mend it.",
  tools: [qoder.tools.builtIn({ allow: ["Read"] })],
  // A member given as an Agent is pinned to its version and follows it, so what it loses, the lead loses in the same `up`.
  multiagent: { type: "coordinator", agents: [triager, fixer] },
});

export const leadId = lead.id;
