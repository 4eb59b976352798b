import { describe, expect, it } from "vitest";
import { allowing, updates, useCloud, wireTools } from "../support/cloud";
import { masked, Subject } from "../support/provider";
import { dialects } from "../support/stack";

describe.for(dialects)("updating an agent (%s)", (dialect) => {
  let cloud;
  useCloud((started) => (cloud = started), { dialect });
  const base = { model: "auto", system: "Review.", tools: allowing("Read", "Bash") };
  const deployed = async (args: object = base, meta?) => {
    const subject = new Subject(cloud);
    await subject.up(args, meta);
    cloud.clearRequests();
    return subject;
  };
  const reply = (id, more) => ({ method: "GET", path: `/agents/${id}`, body: { ...cloud.agent(id), ...more } });

  it("takes one write, which under POST holds only the changed fields", async () => {
    const subject = await deployed();
    await subject.up({ ...base, system: "Praise." });
    expect(cloud.requests.map(({ method }) => method)).toEqual(dialect === "merge" ? ["POST"] : ["GET", "PUT"]);
    if (dialect === "merge") expect(cloud.writes[0].body).toEqual({ system: "Praise.", version: 1 });
    expect(cloud.agent(subject.id)).toMatchObject({ system: "Praise.", version: 2, tools: wireTools("Bash", "Read") });
  });

  it("settles though the service reorders its arrays", async () => {
    cloud.configure({ reorderArrays: true });
    const args = { ...base, tools: [...base.tools, { type: "browser_toolset_20260714" }] };
    const subject = await deployed(args);
    expect(await subject.refresh()).toBe(false);
    expect((await subject.preview(args)).changed).toBe(false);
  });

  it("removes a declared metadata key, and neither shows nor touches other people's", async () => {
    const subject = await deployed({ ...base, metadata: { team: "a", tier: "1" } });
    cloud.editAgent(subject.id, { metadata: { theirs: "x", blank: "" } });
    expect(await subject.refresh()).toBe(false);
    const outputs = await subject.up({ ...base, metadata: { team: "b" } });
    expect(outputs.metadata).toEqual({ team: "b" });
    expect(cloud.agent(subject.id).metadata).toEqual({
      team: "b",
      theirs: "x",
      blank: "",
      "pulumi.owner": subject.marker,
    });
  });

  it("leaves a model's undeclared options to the service, and removes a declared one", async () => {
    const args = { model: { id: "ultimate", effort: "max" } };
    const subject = await deployed(args);
    expect(subject.outputs.model).toEqual({ ...args.model, contextWindow: 200_000 });
    expect((await subject.preview(args)).changed).toBe(false);
    await subject.up({ model: "ultimate" });
    expect(cloud.agent(subject.id).model.effort).toBeUndefined();
    await subject.up({ model: "auto" });
    expect(cloud.agent(subject.id).model).toBe("auto");
  });

  it("keeps the pin of a member given by id, and warns of it", async () => {
    const member = cloud.createAgent({ name: "member", model: "auto" });
    const roster = (...agents) => ({ ...base, multiagent: { type: "coordinator", agents } });
    const subject = await deployed(roster(member.id));
    expect(subject.lines[0]).toMatch(new RegExp(`^warning: reviewer: .*${member.id}.*version: "latest"`));
    cloud.editAgent(member.id, { description: "Version 2" });
    await subject.up(roster({ type: "self" }, member.id));
    expect(cloud.agent(subject.id).multiagent.agents).toContainEqual({ type: "agent", id: member.id, version: 1 });
    expect(await subject.refresh()).toBe(false);
  });

  it("settles if the service shows self as the agent's id, and latest as a number", async () => {
    const member = cloud.createAgent({ name: "member", model: "auto" });
    const agents = [{ type: "self" }, { type: "agent", id: member.id, version: "latest" }];
    const subject = await deployed({ ...base, multiagent: { type: "coordinator", agents } });
    const shown = [subject.id, member.id].map((id) => ({ type: "agent", id, version: 1 }));
    cloud.fault(reply(subject.id, { multiagent: { type: "coordinator", agents: shown } }));
    expect(await subject.refresh()).toBe(false);
  });

  it("carries over keys that it does not know, and drops one that the service refuses to take back", async () => {
    const find = { type: "custom", name: "find", description: "Finds." };
    const args = { ...base, tools: [...base.tools, { ...find, inputSchema: { type: "object" } }] };
    const subject = await deployed(args);
    const tools = [
      { ...wireTools("Read", "Bash")[0], sandbox: "strict" },
      { ...find, input_schema: { type: "object" }, sandbox: "x" },
    ];
    cloud.fault({ ...reply(subject.id, { tools, novelty: 1 }), times: 2 });
    expect(await subject.refresh()).toBe(false);

    await subject.up({ ...args, tools: [...allowing("Read"), args.tools[1]] });
    expect(cloud.writes[0].body.tools.map(({ sandbox }) => sandbox)).toEqual(["strict", "x"]);
    expect(cloud.writes[0].body.novelty).toBe(dialect === "replace" ? 1 : undefined);
    expect(cloud.agent(subject.id).tools[0]).toEqual(wireTools("Read")[0]);
  });

  it("does not turn what it only reads as granted into a real grant", async () => {
    const open = { type: "agent_toolset_20260401" };
    const subject = await deployed({ ...base, tools: [open] });
    cloud.editAgent(subject.id, { tools: [{ ...open, default_config: { enabled: false } }] });
    await subject.refresh();
    await subject.up({ ...base, tools: [open, { type: "browser_toolset_20260714" }] });
    expect(cloud.agent(subject.id).tools[0].default_config).toEqual({ enabled: false });
  });

  it("says so when it rewrites a toolset whose console setting it cannot keep", async () => {
    const open = { type: "agent_toolset_20260401" };
    const subject = await deployed({ ...base, tools: [open] });
    cloud.editAgent(subject.id, { tools: [{ ...open, default_config: { enabled: false } }] });
    await subject.up({ ...base, tools: [{ ...open, disallowedTools: ["Bash"] }] });
    expect(subject.lines.at(-1)).toMatch(/^warning: reviewer: rewrote an entry .* Version 2 still holds it/);
  });

  it.for([
    ["merge", []],
    ["merge", ["tools"]],
    ["overwrite", ["tools"]],
  ])("does not bring a removed server back without its toolset (%s, ignoring %j)", async ([onConflict, ignore]) => {
    const tools = [{ type: "mcp_toolset", mcpServerName: "gh", configs: [{ name: "push", enabled: false }] }];
    const at = (url) => ({ model: "auto", onConflict, tools, mcpServers: [{ name: "gh", url }] });
    const subject = await deployed(at("https://mcp.example.com/1"), { ignore });
    cloud.editAgent(subject.id, { mcp_servers: [], tools: [] });
    await expect(subject.up(at("https://mcp.example.com/2"), { ignore })).rejects.toThrow(
      "would grant mcp:gh/push, which neither does",
    );
    expect(cloud.agent(subject.id)).toMatchObject({ mcp_servers: [], version: 2 });
  });

  it("judges a pin when it begins to follow its agent, and not after that", async () => {
    const { id } = cloud.createAgent({ name: "member", model: "auto" });
    const pinned = (version, __follows?) => ({
      ...base,
      multiagent: { type: "coordinator", agents: [{ type: "agent", id, version, __follows }] },
    });
    const subject = await deployed(pinned(1));
    cloud.editAgent(id, { tools: wireTools("Bash") });
    await subject.preview(pinned(2, true));
    expect(subject.lines).toEqual([`reviewer: moves its pin on ${id} from version 1 to version 2`]);

    await subject.up(pinned(1, true));
    await subject.preview(pinned(2, true));
    expect(subject.lines).toEqual([`reviewer: changes its pin on ${id}`]);
    expect(cloud.requests).toEqual([]);
  });

  it("takes a null in an advisor for absent", async () => {
    const advisor = { type: "advisor", model: "ultimate" };
    const subject = await deployed({ ...base, multiagent: { type: "coordinator", agents: [advisor] } });
    cloud.fault(reply(subject.id, { multiagent: { type: "coordinator", agents: [{ ...advisor, name: null }] } }));
    expect(await subject.refresh()).toBe(false);
  });

  it("finishes a rename whose run was killed after it rewrote the marker", async () => {
    const subject = await deployed({ ...base, name: "Same" });
    subject.options.name = "renamed";
    cloud.editAgent(subject.id, { metadata: { "pulumi.owner": subject.marker } });
    await subject.refresh();
    await subject.up({ ...base, name: "Same", system: "Praise." });
    expect(cloud.agent(subject.id)).toMatchObject({ system: "Praise.", metadata: { "pulumi.owner": subject.marker } });
  });

  it("fails, and records the truth, if a change did not take", async () => {
    const subject = await deployed();
    cloud.fault({ ...updates(cloud), body: { ...cloud.agent(subject.id), description: "Taken", version: 2 } });
    await expect(subject.up({ ...base, description: "Taken", tools: allowing("Read") })).rejects.toThrow(
      /^reviewer: .*does not have tools.Bash as declared/,
    );
    expect(subject.outputs).toMatchObject({ description: "Taken", version: 2, capabilities: { Bash: "allow" } });
  });

  it("keeps secret what a write failed to remove", async () => {
    const subject = await deployed({ ...base, description: "canary" }, { secret: { description: true } });
    cloud.fault({ ...updates(cloud), body: cloud.agent(subject.id) });
    await expect(subject.up(base)).rejects.toThrow("does not have description as declared");
    expect(masked(subject.rawOutputs)).toContain('"description":"[secret]"');
  });

  it("names qoder:dialect when it is wrong", async () => {
    const subject = await deployed({ model: "auto" });
    subject.options = { env: { QODER_DIALECT: dialect === "merge" ? "replace" : "merge" } };
    await expect(subject.up(base)).rejects.toThrow("qoder:dialect");
  });

  it.for(["archive", "delete"])("says to refresh after the agent met %s", async (end) => {
    const subject = await deployed();
    cloud[end](subject.id);
    await expect(subject.up({ model: "auto" })).rejects.toThrow("pulumi up --refresh");
  });

  describe("with someone else's edit", () => {
    const ours = { ...base, system: "Ours." };

    it("merges per built-in, and grants nothing when each side removes one of two", async () => {
      const subject = await deployed();
      cloud.beforeNextWrite(() => cloud.editAgent(subject.id, { tools: wireTools("Bash") }));
      await subject.up({ ...base, tools: allowing("Read") });
      expect(cloud.agent(subject.id).tools).toEqual([]);
      expect(subject.lines).toContainEqual(expect.stringContaining("kept a change made outside Pulumi (lost Read)"));
    });

    it("refuses where both changed one leaf, and names the version that has theirs if told to overwrite", async () => {
      const subject = await deployed();
      cloud.editAgent(subject.id, { system: "Theirs." });
      await expect(subject.up(ours)).rejects.toThrow('system is "Theirs." in Qoder and "Ours." in the program');
      await subject.up({ ...ours, onConflict: "overwrite" });
      expect(subject.lines.at(-1)).toBe(
        "warning: reviewer: overwrote a change made outside Pulumi (changed system). Version 2 still holds it.",
      );
    });

    it("keeps a tool of a type that it does not know", async () => {
      cloud.configure({ extraToolTypes: ["computer_20270101"] });
      const subject = await deployed();
      const computer = { type: "computer_20270101", screen_size: [1, 2] };
      cloud.editAgent(subject.id, { tools: [...wireTools("Read", "Bash"), computer] });
      await subject.up({ ...base, tools: allowing("Read") });
      expect(cloud.agent(subject.id).tools).toEqual([...wireTools("Read"), computer]);
    });

    it("fails if we drop a server that they began to use", async () => {
      const subject = await deployed({ ...base, mcpServers: [{ name: "crm", url: "https://crm.example.com" }] });
      cloud.editAgent(subject.id, {
        tools: [...wireTools("Read", "Bash"), { type: "mcp_toolset", mcp_server_name: "crm" }],
      });
      await expect(subject.up(base)).rejects.toThrow(/do not fit together.*"crm".*Nothing was written/);
      expect(cloud.agent(subject.id).version).toBe(2);
    });

    it("overwrite writes the whole declaration, and names what it overwrote", async () => {
      const subject = await deployed();
      cloud.editAgent(subject.id, { description: "Theirs", tools: wireTools("Read"), metadata: { theirs: "x" } });
      await subject.up({ ...ours, onConflict: "overwrite" });
      expect(cloud.agent(subject.id)).toMatchObject({
        description: "",
        tools: wireTools("Bash", "Read"),
        metadata: { theirs: "x" },
      });
      expect(subject.lines.at(-1)).toContain("overwrote a change made outside Pulumi (lost Bash; changed description)");
    });

    it("fail writes nothing and names their fields, but retries a bare version bump", async () => {
      const subject = await deployed();
      cloud.editAgent(subject.id, { description: "Theirs" });
      await expect(subject.up({ ...ours, onConflict: "fail" })).rejects.toThrow(
        /changed description.*Nothing was written/,
      );
      cloud.editAgent(subject.id, { description: "", metadata: { theirs: "x" } });
      await subject.up({ ...ours, onConflict: "fail" });
      expect(cloud.agent(subject.id)).toMatchObject({ system: "Ours.", version: 4 });
    });

    it.for([false, true])("leaves ignored paths to others (refreshed: %s)", async (refreshed) => {
      const meta = { ignore: ["metadata.cost", "tools"] };
      const subject = await deployed({ ...base, metadata: { cost: "1" } }, meta);
      const tools = [{ type: "agent_toolset_20260401", enabled_tools: [] }];
      cloud.editAgent(subject.id, { tools, metadata: { cost: "2" } });
      if (refreshed) expect(await subject.refresh()).toBe(false);
      const args = { ...ours, tools: allowing("not even valid"), metadata: { cost: "3" }, onConflict: "overwrite" };
      await subject.up(args, meta);
      expect(cloud.agent(subject.id)).toMatchObject({ system: "Ours.", tools, metadata: { cost: "2" } });
      expect(subject.lines).toEqual(["reviewer: changes system"]);
      expect((await subject.preview(args, meta)).changed).toBe(false);
    });

    it("writes nothing to an agent that another stack has taken over", async () => {
      const subject = await deployed();
      cloud.editAgent(subject.id, { metadata: { "pulumi.owner": "other/prod/1" } });
      await expect(subject.up(ours)).rejects.toThrow("belongs to the stack other/prod");
      expect(cloud.agent(subject.id).system).toBe("Review.");
    });
  });

  describe.for([{ drop: true }, { status: 504 }])("with a lost reply (%j)", (loss) => {
    it.for([true, false])("makes one new version (the write landed: %s)", async (afterHandling) => {
      const subject = await deployed();
      cloud.fault({ ...updates(cloud), ...loss, afterHandling });
      expect(await subject.up({ ...base, system: "Ours." })).toMatchObject({ system: "Ours.", version: 2 });
      expect(cloud.agentVersions(subject.id)).toHaveLength(2);
    });

    it("does not grant again what someone revoked as soon as our write had landed", async () => {
      const subject = await deployed();
      const revoke = () => void cloud.editAgent(subject.id, { tools: wireTools("Read", "Bash") });
      cloud.fault({ ...updates(cloud), ...loss, afterHandling: true });
      cloud.fault({ method: "GET", skip: dialect === "replace" ? 1 : 0, before: revoke });
      await subject.up({ ...base, tools: allowing("Read", "Bash", "Write") });
      expect(cloud.agent(subject.id)).toMatchObject({ tools: wireTools("Read", "Bash"), version: 3 });
      expect(subject.lines.at(-1)).toContain("kept a change made outside Pulumi (lost Write)");
    });

    it("does not take for our write an edit that made only a part of our change", async () => {
      const subject = await deployed();
      const open = { type: "agent_toolset_20260401" };
      const edit = () => void cloud.editAgent(subject.id, { tools: [{ ...open, disallowed_tools: ["Edit"] }] });
      cloud.fault({ ...updates(cloud), before: edit });
      cloud.fault({ ...updates(cloud), ...loss });
      expect(await subject.up({ ...base, tools: [open] })).toMatchObject({ tools: [open], version: 3 });
      expect(cloud.agent(subject.id).tools[0].disallowed_tools ?? []).toEqual([]);
    });

    it("gives up after four writes", async () => {
      const subject = await deployed();
      cloud.fault({ ...updates(cloud), ...loss, times: Infinity });
      await expect(subject.up({ model: "auto" })).rejects.toThrow(/^reviewer: /);
      expect(cloud.writes).toHaveLength(4);
    });
  });
});
