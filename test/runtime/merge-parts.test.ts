import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { EVERYTHING } from "../../provider/core/changes";
import { merge } from "../../provider/core/merge";
import { environment } from "../../provider/kinds/environment";
import { startSubject } from "../kinds/support";
import { slice } from "../support/slice";
import { argumentsFor } from "./support";

async function start(type: string) {
  const { cloud, subject } = await startSubject(type);
  const base = argumentsFor(type, cloud);
  return {
    cloud,
    revert: (args) => subject.revert({ ...base, ...args }),
    up: (args) => subject.up({ ...base, ...args }),
    edit: (patch) => cloud.edit(subject.id, patch),
    live: (): any => cloud.get(subject.id),
    said: () => subject.lines.join("\n"),
  };
}

describe("a deployment", () => {
  const schedule = { expression: "0 2 * * *", timezone: "UTC" };

  async function withStore() {
    const started = await start("Deployment");
    const { id } = started.cloud.create("memory_stores", { name: "notes" });
    const mount = (more) => ({ resources: [{ type: "memory_store", memoryStoreId: id, ...more }] });
    await started.up(mount({ instructions: "One." }));
    return { ...started, mount, wire: { type: "memory_store", memory_store_id: id } };
  }

  it("stays read-only when the program changes the mount's instructions", async () => {
    const { up, edit, live, said, mount, wire } = await withStore();
    edit({ resources: [{ ...wire, instructions: "One.", access: "read_only" }] });
    await up(mount({ instructions: "Two." }));
    expect(live().resources).toMatchObject([{ access: "read_only", instructions: "Two." }]);
    expect(said()).toContain("kept a change made outside Pulumi");
    expect(said()).not.toContain("overwrote");
  });

  it("is not written if both change the mount's instructions", async () => {
    const { up, edit, live, mount, wire } = await withStore();
    edit({ resources: [{ ...wire, instructions: "Theirs.", access: "read_only" }] });
    await expect(up(mount({ instructions: "Two." }))).rejects.toThrow(/"Theirs\.".* in Qoder and .*"Two\."/);
    expect(live().resources).toMatchObject([{ access: "read_only", instructions: "Theirs." }]);
  });

  it("does not get back a removed mount that the program only edits, unless it reverts", async () => {
    const { up, revert, edit, live, said, mount } = await withStore();
    edit({ resources: [] });
    await up(mount({ instructions: "Two." }));
    expect(live().resources).toEqual([]);
    expect(said()).toContain("kept a change made outside Pulumi");
    await revert(mount({ instructions: "Two." }));
    expect(live().resources).toMatchObject([{ instructions: "Two." }]);
  });

  it("keeps their time zone with our expression, and their removal of the schedule", async () => {
    const { up, edit, live } = await start("Deployment");
    await up({ schedule });
    edit({ schedule: { type: "cron", ...schedule, timezone: "Asia/Tokyo" } });
    await up({ schedule: { ...schedule, expression: "0 3 * * *" } });
    expect(live().schedule).toMatchObject({ expression: "0 3 * * *", timezone: "Asia/Tokyo" });
    edit({ schedule: null });
    await up({ schedule: { ...schedule, expression: "0 4 * * *" } });
    expect(live().schedule).toBeNull();
  });

  it("is not put on a schedule by our schedule and their unpausing together", async () => {
    const { up, edit, live } = await start("Deployment");
    await up({ paused: true });
    edit({ status: "active" });
    await expect(up({ paused: true, schedule })).rejects.toThrow("schedule and paused would allow what neither");
    expect(live().schedule).toBeNull();
  });
});

describe("an environment", () => {
  it("keeps a removed host and a cleared flag when the program adds a host, and merges packages by name", async () => {
    const { up, edit, live, said } = await start("Environment");
    const config = (allowedHosts, pip) => ({
      config: {
        type: "cloud",
        packages: { pip },
        networking: { type: "limited", allowedHosts, allowMcpServers: true },
      },
    });
    await up(config(["a.example", "b.example"], ["both==1", "gone", "theirs==1"]));
    const networking = { type: "limited", allowed_hosts: ["a.example"] };
    edit({ config: { type: "cloud", packages: { pip: ["both==2", "theirs==2"] }, networking } });
    const hosts = ["a.example", "b.example", "c.example"];
    await expect(up(config(hosts, ["both==3", "gone", "theirs==1"]))).rejects.toThrow(
      /both==2.* in Qoder and .*both==3/,
    );
    await up(config(hosts, ["both==2", "gone", "new", "theirs==1"]));
    expect(live().config).toMatchObject({
      packages: { pip: ["both==2", "new", "theirs==2"] },
      networking: { allowed_hosts: ["a.example", "c.example"], allow_mcp_servers: false },
    });
    expect(said()).toContain("kept a change made outside Pulumi");
  });

  it("ends each host and flag as ours if we changed it, else as theirs", () => {
    const flags = ["allowMcpServers", "allowPackageManagers"];
    const parts = ["a.example", "b.example", "*.c.example", ...flags];
    const spec = (open: string[]) => {
      const allowedHosts = open.filter((part) => !flags.includes(part));
      const set = Object.fromEntries(flags.map((flag) => [flag, open.includes(flag)]));
      return environment.inputs.normalize({ config: { networking: { type: "limited", allowedHosts, ...set } } });
    };
    const side = fc.subarray(parts);
    fc.assert(
      fc.property(side, side, side, (base, ours, theirs) => {
        const winner = (part) => (base.includes(part) === ours.includes(part) ? theirs : ours);
        const sides = { base: spec(base), ours: spec(ours), theirs: spec(theirs) };
        const merged = merge(environment.fields, sides, EVERYTHING);
        expect(merged.spec).toEqual(spec(parts.filter((part) => winner(part).includes(part))));
        expect(merged.conflicts).toEqual([]);
        const isKept = (part) => winner(part) === theirs && theirs.includes(part) !== base.includes(part);
        expect(merged.kept.length > 0).toBe(parts.some(isKept));
      }),
      { seed: 12, numRuns: slice(1000) },
    );
  });
});

describe("a credential", () => {
  const variable = { type: "environment_variable", secretName: "KEY", secretValue: "canary" };
  const limitedTo = (...allowedHosts) => ({ auth: { ...variable, networking: { type: "limited", allowedHosts } } });

  async function narrowedInConsole() {
    const started = await start("Credential");
    await started.up(limitedTo("a.example", "b.example"));
    started.edit({ auth: { type: variable.type, networking: { type: "limited", allowed_hosts: ["a.example"] } } });
    return started;
  }

  it("keeps a removed host when the program adds another", async () => {
    const { up, live } = await narrowedInConsole();
    await up(limitedTo("a.example", "b.example", "c.example"));
    expect(live().auth.networking.allowed_hosts).toEqual(["a.example", "c.example"]);
  });

  it("is not written with a limit that has no host left", async () => {
    const { up, live } = await narrowedInConsole();
    await expect(up(limitedTo("b.example"))).rejects.toThrow("allowedHosts would have no host left");
    expect(live().auth.networking.allowed_hosts).toEqual(["a.example"]);
  });
});

it("does not put back a removed roster member whose pin the program moves", async () => {
  const { cloud, up, live, said } = await start("Agent");
  const { id } = cloud.createAgent({ name: "member", model: "auto" });
  cloud.editAgent(id, { system: "Two." });
  const roster = (version) => ({ multiagent: { type: "coordinator", agents: [{ type: "agent", id, version }] } });
  const tools = [{ type: "agent_toolset_20260401", enabledTools: ["Read"] }];
  await up({ ...roster(1), tools });
  cloud.editAgent(live().id, { multiagent: null });
  await up({ ...roster(2), tools });
  expect(live().multiagent).toBeNull();
  expect(said()).toContain("kept a change made outside Pulumi");
});
