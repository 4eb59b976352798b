// Deploys one reviewer per repository from an inline program: node deploy.mjs api web
import { fileURLToPath } from "node:url";
import { LocalWorkspace } from "@pulumi/pulumi/automation/index.js";
import * as qoder from "pulumi-qoder";

const repositories = process.argv.slice(2);
if (repositories.length === 0) throw new Error("Name the repositories. The reviewer of any other is archived.");

async function program() {
  const reviewers = repositories.map((repository) => {
    const reviewer = new qoder.Agent(`${repository}-reviewer`, {
      model: "ultimate",
      system: `Review the pull requests of ${repository}.`,
      tools: [qoder.tools.builtIn({ allow: ["Read", "Grep"] })],
    });
    return [repository, reviewer.id];
  });
  return Object.fromEntries(reviewers);
}

const stack = await LocalWorkspace.createOrSelectStack(
  { projectName: "automation", stackName: "dev", program },
  // The engine loads the provider from its working folder, which by default is a temporary one with no packages.
  { workDir: fileURLToPath(new URL(".", import.meta.url)) },
);
const { outputs } = await stack.up({ onOutput: (text) => process.stderr.write(text) });
for (const [repository, { value: id }] of Object.entries(outputs)) console.log(repository, id);
