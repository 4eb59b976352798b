import * as qoder from "pulumi-qoder";

/**
 * A reviewer that may run commands unasked only outside production.
 * @param {string} name
 * @param {{ production: boolean }} options
 */
export function createReviewer(name, { production }) {
  return new qoder.Agent(name, {
    model: "ultimate",
    system: "Review the diff. Never push.",
    tools: [qoder.tools.builtIn(production ? { allow: ["Read"] } : { allow: ["Read", "Bash"] })],
  });
}
