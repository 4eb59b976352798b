import { createRequire } from "node:module";
import { expect, it } from "vitest";
import * as automation from "../provider/automation";
import { startEmulator } from "../provider/emulator";
import * as policies from "../provider/sdk/policy";

// The built package is used, because some of its functions load their code with `require`.
const qoder = createRequire(__filename)("pulumi-qoder");
const typo: any = { typo: true };
const lookups = Object.keys(qoder).filter((name) => /^get.*(?<!Output)$/.test(name));

async function withEmulator(action) {
  await using cloud = await startEmulator();
  action(cloud);
}

const calls: Record<string, () => unknown> = {
  loadAgent: () => qoder.loadAgent("a.yaml", typo),
  agentsFromDirectory: () => qoder.agentsFromDirectory("agents", typo),
  fromDirectory: () => qoder.fromDirectory("qoder", typo),
  loadDirectory: () => qoder.loadDirectory("qoder", typo),
  checkAgent: () => qoder.checkAgent({ model: "auto" }, typo),
  Provider: () => new qoder.Provider("other", typo),
  "Credential.get": () => qoder.Credential.get("a", "id", typo),
  "Memory.get": () => qoder.Memory.get("a", "id", typo),
  "tools.builtIn": () => qoder.tools.builtIn(typo),
  "tools.mcp": () => qoder.tools.mcp("gh", typo),
  "tools.custom": () => qoder.checkAgent({ model: "auto", tools: [qoder.tools.custom(typo)] }),
  "tools.browser": () => qoder.tools.browser(typo),
  "tools.fromCatalog": () => qoder.tools.fromCatalog({ id: "a", description: "b" }, typo),
  startEmulator: () => startEmulator(typo),
  "an emulator's configure": () => withEmulator((cloud) => cloud.configure(typo)),
  "an emulator's fault": () => withEmulator((cloud) => cloud.fault(typo)),
  detectDrift: () => automation.detectDrift(undefined as any, typo),
  status: () => automation.status(undefined as any, typo),
  history: () => automation.history({ ...typo, env: {} }),
  audit: () => automation.audit({ ...typo, env: {} }),
  revoke: () => automation.revoke({ ...typo, env: {} }),
  runAgent: () => automation.runAgent({ ...typo, env: {} }),
  runTests: () => automation.runTests({ ...typo, env: {} }),
  formatReport: () => automation.formatReport(undefined as any, "json", typo),
  ...Object.fromEntries(Object.entries(policies).map(([name, policy]) => [name, () => policy(typo)])),
  ...Object.fromEntries(lookups.map((name) => [name, () => qoder[name](typo)])),
  ...Object.fromEntries(
    lookups
      .filter((name) => name !== "getModels")
      .map((name) => [`${name}'s second argument`, () => qoder[name]({}, typo)]),
  ),
};

it.for(Object.keys(calls))("%s refuses an unknown option", async (name) => {
  await expect(async () => calls[name]()).rejects.toThrow(/typo is not (an option|a known)/);
});

it("names the options that exist", () => {
  expect(() => qoder.agentsFromDirectory("agents", { provider: {} } as any)).toThrow(
    "agentsFromDirectory: provider is not an option. Use one of vars, transform, opts.",
  );
});

it("refuses an unknown format, and an argument among the resource options", () => {
  expect(() => automation.formatAudit({} as any, "html" as any)).toThrow("format must be one of: text, markdown");
  expect(() => automation.formatRevoke({} as any, "markdown" as any)).toThrow("format must be one of: text, json");
  expect(() => new qoder.Vault("keys", {}, { adoptId: "vault_1" })).toThrow("keys: adoptId is an argument");
});

it("refuses a controller in place of its signal", async () => {
  const options: any = { signal: new AbortController() };
  const calls = [automation.plan(undefined as any, options), automation.runAgent({ ...options, env: {} })];
  for (const call of calls) await expect(call).rejects.toThrow("signal must be an AbortSignal");
});
