// Every command takes an object's stem, address, name or id. `test/release/guides.test.ts` does so with a real stack.
import { expect, it } from "vitest";
import { findObject, pickByName } from "../../provider/account/names";
import { audit, revoke } from "../../provider/automation";
import type { Emulator } from "../../provider/emulator";
import { agent } from "../../provider/kinds/agent";
import { refuseUnmatchedTargets, resolveReplacement, resolveTarget } from "../../provider/pipeline/plan/targets";
import { clientFor } from "../api/support";
import { allowing, useCloud, wireTools } from "../support/cloud";
import { deployResource, stackWith } from "../support/stored-stack";

let cloud: Emulator;
useCloud((started) => (cloud = started));

const candidates = [
  { id: "agent_1", name: "Researcher", address: "agents/researcher" },
  { id: "agent_2", name: "researcher" },
  { id: "agent_3", name: "Nightly", address: "agents/nightly" },
  { id: "dep_4", name: "Nightly run", address: "deployments/nightly" },
  { id: "agent_5", name: "old", archived: true },
  { id: "agent_6", name: "Café", address: "agents/cafe\u0301" },
];
const pick = (given) => pickByName(given, candidates, { noun: "object" }).id;

it.for([
  ["researcher", "agent_1"],
  ["agents/researcher", "agent_1"],
  ["Researcher", "agent_1"],
  ["agent_2", "agent_2"],
  ["deployments/nightly", "dep_4"],
  ["old", "agent_5"],
  ["caf\u00e9", "agent_6"],
])("takes %s for %s", ([given, id]) => expect(pick(given)).toBe(id));

it.for([
  ["nightly", "agents/nightly (agent_3), deployments/nightly (dep_4). Give the address of one"],
  ["reseacher", "Did you mean researcher?"],
  ["agent/researcher", "Did you mean agents/researcher?"],
  ["NIGHTLY RUN", "Did you mean Nightly run?"],
  ["pt-secret", /^No object has that name or id\. Check its spelling[^-]*$/],
])("refuses %s", ([given, message]) => expect(() => pick(given)).toThrow(message));

const researcher = () =>
  deployResource(cloud, "Agent", "researcher", { name: "Researcher", model: "auto", tools: allowing("Bash", "Read") });

it("revokes from the stack's own agent by its stem, and warns of a stranger with that name", async () => {
  const own = await researcher();
  const stranger = cloud.createAgent({ name: "researcher", model: "auto", tools: wireTools("Bash") }).id;
  const report = await revoke({ stack: stackWith(cloud, [own]), capabilities: ["Bash"], agents: ["researcher"] });
  expect(report.agents).toMatchObject([{ id: own.id, name: "Researcher" }]);
  expect(report.warnings).toContainEqual(expect.stringContaining(`${stranger} is named researcher too`));
  expect(cloud.toolAccess(own.id, "Bash")).not.toEqual(cloud.toolAccess(stranger, "Bash"));
});

it("reads one of the stack's objects with one request, and says so if it is gone", async () => {
  const { id } = await researcher();
  const own = { kind: agent as any, id, address: "agents/researcher", name: "Researcher", spec: {}, lastSeenBy: "" };
  const find = () => findObject([{ api: clientFor(cloud.env), objects: [own] }], [own.kind], "researcher");
  cloud.clearRequests();
  expect(await find()).toMatchObject({
    id,
    address: "agents/researcher",
    live: { spec: { model: expect.anything() } },
  });
  expect(cloud.requests).toHaveLength(1);
  cloud.delete(id);
  await expect(find()).rejects.toThrow(`agents/researcher is ${id}, which the account does not have`);
});

it("audits who holds a vault by its stem or address", async () => {
  const [worker, keys] = [await researcher(), await deployResource(cloud, "Vault", "keys", { displayName: "Prod" })];
  const environment_id = cloud.create("environments", { name: "box" }).id;
  const initial_events = [{ type: "user.message", content: [{ type: "text", text: "Go." }] }];
  cloud.create("deployments", { name: "run", agent: worker.id, environment_id, vault_ids: [keys.id], initial_events });
  const stack = stackWith(cloud, [worker, keys]);
  for (const holds of ["keys", "vaults/keys", "Prod"]) {
    expect((await audit({ stack, holds })).subjects.map(({ name }) => name)).toEqual(["run"]);
  }
  await expect(audit({ stack, holds: "vault/keys" })).rejects.toThrow("Did you mean vaults/keys?");
});

it("resolves --target and --replace by the same names", async () => {
  const own = await researcher();
  const state = { resources: [own, await deployResource(cloud, "Vault", "keys", {})] };
  for (const given of ["researcher", "agents/researcher", "Researcher", own.id, own.urn]) {
    expect([resolveTarget(given, state), resolveReplacement(given, state).urn]).toEqual([own.urn, own.urn]);
    refuseUnmatchedTargets([given], state, []);
  }
  expect(() => resolveReplacement("reseacher", state)).toThrow("Did you mean researcher?");
  expect(() => refuseUnmatchedTargets(["kyes"], state, [])).toThrow("Did you mean keys?");
  expect(() => resolveTarget("*", state)).toThrow("A pattern must be");

  const step = (kind) => ({ type: `pulumi-nodejs:dynamic/qoder:${kind}`, urn: `urn:pulumi:a::b::${kind}::fresh` });
  refuseUnmatchedTargets(["fresh"], state, [step("Agent")]);
  expect(() => refuseUnmatchedTargets(["fresh"], state, [step("Agent"), step("Vault")])).toThrow("Give the address");
});
