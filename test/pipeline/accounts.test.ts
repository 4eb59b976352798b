import { expect, it, onTestFinished } from "vitest";
import { fingerprintOf, resolveSettings } from "../../provider/api/settings";
import { readStackSnapshot } from "../../provider/cli/deployed";
import { UNKNOWN } from "../../provider/core/json";
import { PROVIDER_TYPE, TYPE_PREFIX, wrapSecret } from "../../provider/core/pulumi";
import { refuseUnknownProviders, StackAccounts } from "../../provider/pipeline/engine/accounts";

const baseUrl = "http://127.0.0.1:1/api/v1/cloud";
const urnOf = (name) => `urn:pulumi:dev::test::${PROVIDER_TYPE}::${name}`;

/** A provider's inputs. An exported state has the token's text, and an event does not. */
function inputsOf(token: string, exported = false) {
  const settings = resolveSettings((key) => ({ token, baseUrl })[key], {});
  const secret = exported ? { ...wrapSecret(undefined), plaintext: JSON.stringify(token) } : wrapSecret(undefined);
  const plain = { "qoder:provider": "prod", "qoder:baseUrl": baseUrl, "qoder:fingerprint": fingerprintOf(settings) };
  return { ...plain, "qoder:token": secret };
}

function stepsFor(inputs): any[] {
  const agent = { urn: "agent", type: `${TYPE_PREFIX}Agent`, new: { provider: `${urnOf("prod")}::id` } };
  return [agent, { urn: urnOf("prod"), type: PROVIDER_TYPE, new: { inputs } }];
}

function open({ stored = "" }) {
  const resources = stored ? [{ urn: urnOf("prod"), type: PROVIDER_TYPE, inputs: inputsOf(stored, true) }] : [];
  const accounts = new StackAccounts({
    env: { QODER_ACCESS_TOKEN: "pt-default", QODER_BASE_URL: baseUrl },
    config: async () => ({}),
    exportState: async () => ({ resources }),
  });
  onTestFinished(() => accounts.close());
  return accounts;
}

const tokenOf = (account) => account?.api.settings.credential.token;

it("groups stored resources by their provider's account", async () => {
  const providers = [`${urnOf("prod")}::1`, `${urnOf("default")}::2`, `${urnOf("default_3_248_0")}::3`];
  const groups = await open({ stored: "pt-prod" }).group(providers.map((provider) => ({ provider })));
  expect([...groups].map(([account, own]) => [tokenOf(account), own.length])).toEqual([
    ["pt-prod", 1],
    ["pt-default", 2],
  ]);
});

it("refuses to review the resources of a provider whose settings are unknown", () => {
  const steps = stepsFor({ ...inputsOf("pt-prod"), "qoder:fingerprint": UNKNOWN });
  expect(() => refuseUnknownProviders(steps)).toThrow("The provider prod has a setting that is not known");
  expect(() => refuseUnknownProviders(steps.slice(1))).not.toThrow();
});

it("imports only into a stack whose resources are all in the account that the import reads", async () => {
  const type = `${TYPE_PREFIX}Vault`;
  const record = { inputs: { __qoder: {} }, outputs: { __state: { format: 1 } } };
  const resources = [
    { urn: urnOf("prod"), type: PROVIDER_TYPE, inputs: inputsOf("pt-prod", true) },
    { urn: `urn:pulumi:dev::test::${type}::keys`, type, custom: true, provider: `${urnOf("prod")}::1`, ...record },
  ];
  const snapshot = (QODER_ACCESS_TOKEN: string) =>
    readStackSnapshot({
      env: { QODER_ACCESS_TOKEN, QODER_BASE_URL: baseUrl },
      projectName: async () => "test",
      config: async () => ({}),
      stackName: async () => "dev",
      exportState: async () => ({ resources }),
    } as any);
  await expect(snapshot("pt-default")).rejects.toThrow("keys has a provider with another credential");
  expect(await snapshot("pt-prod")).toMatchObject({ deployed: [{ name: "keys" }], secrets: ["pt-prod"] });
});
