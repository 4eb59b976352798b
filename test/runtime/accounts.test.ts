import { beforeEach, describe, expect, it } from "vitest";
import { useCloud } from "../support/cloud";
import { Subject } from "../support/provider";
import { argumentsFor, collections } from "./support";

let cloud, consoles;
useCloud((started) => (cloud = started));
beforeEach(() => void (consoles = { staging: cloud, production: cloud.addAccount("pt-production") }));
const args = { model: "auto" };

/** What a `qoder.Provider` tells its process. Any token but "pt-production" is one of the emulator's default account. */
const config = (provider?: string, token = `pt-${provider}`) =>
  provider ? { provider, token, baseUrl: cloud.baseUrl } : {};

async function deployed(provider?: string, name = provider ?? "default") {
  const subject = new Subject(cloud, { name, config: config(provider) });
  await subject.up(args);
  return subject;
}

describe("a resource whose provider now has another account", () => {
  it.for([
    ["another provider", "production", () => config("staging")],
    ["a swapped token", "production", () => config("production", "pt-staging")],
    ["the default provider", "production", () => config()],
    ["a provider in place of the default", undefined, () => config("production")],
  ] as const)("fails the preview, and is never dropped from the state: %s", async ([, provider, moved]) => {
    // Both accounts hold other objects of the stack.
    await Promise.all([deployed("staging", "a"), deployed("production", "b"), provider && deployed(undefined, "c")]);
    const subject = await deployed(provider);
    const { id } = subject;
    subject.options.config = moved();
    cloud.clearRequests();

    await expect(subject.preview(args)).rejects.toThrow(/is not in the account of .* give the resource a new name/);
    await expect(subject.refresh()).rejects.toThrow("so the state is kept");
    await expect(subject.destroy()).rejects.toThrow("so the state is kept");
    expect([subject.id, cloud.writes]).toEqual([id, []]);
  });
});

it.for(Object.keys(collections))("takes no %s of another provider as proof of the default account", async (type) => {
  const subject = await deployed();
  const other = new Subject(cloud, { type, config: config("production") });
  await other.up(argumentsFor(type, consoles.production));
  subject.options.env = { QODER_ACCESS_TOKEN: "pt-production" };
  await expect(subject.refresh()).rejects.toThrow("so the state is kept");
});

it("sees no change in a rotated token, and asks the service nothing while the token stays", async () => {
  const subject = await deployed("staging");
  cloud.clearRequests();
  expect((await subject.preview(args)).changed).toBe(false);
  expect(cloud.requests).toEqual([]);
  subject.options.config = config("staging", "pt-rotated");
  expect((await subject.preview(args)).changed).toBe(false);
  expect(cloud.requests).toHaveLength(1);
});

it("believes a 404 under a rotated token if the account has another object of that provider", async () => {
  const [subject] = [await deployed("staging"), await deployed("staging", "sibling")];
  cloud.delete(subject.id);
  subject.options.config = config("staging", "pt-rotated");
  expect((await subject.preview(args)).changed).toBe(false);
  await subject.refresh();
  expect(subject.outputs.__state.gone).toBe("deleted");
});

it("keeps the object when it gets a provider of the same account", async () => {
  const subject = await deployed();
  const { id } = subject;
  subject.options.config = config("staging");
  await subject.up(args);
  expect(cloud.agents()).toMatchObject([{ id, metadata: { "pulumi.owner": expect.stringMatching(/\.\w{8}$/) } }]);
  expect((await subject.preview(args)).changed).toBe(false);
});

it("names the provider, and not the config, when its token is refused", async () => {
  const subject = await deployed("production");
  cloud.revokeToken("pt-production");
  await expect(subject.refresh()).rejects.toThrow("Check that the provider production's token is current");
});

it("lets data sources without a provider use another account", async () => {
  const subject = new Subject(cloud, { config: config("production") });
  await subject.up(args, { lookupAccounts: ["another"] });
  expect([cloud.agents().length, consoles.production.agents().length]).toEqual([0, 1]);
});
