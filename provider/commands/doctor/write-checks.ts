import { randomUUID } from "node:crypto";
import { builtInTools, CORE_TOOLS } from "../../access/tools/built-in-tools";
import type { PermissionTable } from "../../access/tools/table";
import type { Page } from "../../api/client";
import { ApiError } from "../../api/errors";
import { isEmpty, jsonEqual, type JsonObject, pick } from "../../core/json";
import * as read from "../../core/readers";
import { membersOf, readAgent } from "../../kinds/agent/reply";
import { readDeployment } from "../../kinds/deployment/wire";
import { isArchived } from "../../kinds/observe";
import { type Check, fails, holds, mustAccept, refusal, unknown, type Verdict } from "./check";
import { BUDGET, NETWORKING, type NetworkType, promptOf, type Scratch, type ScratchObject } from "./scratch";
import { builtInsOf, differences, levels, serverToolsOf, withBuiltIns, withServer } from "./toolsets";

/** No session is started on an agent that names this server, so nothing contacts it. */
const UNUSED_SERVER = "https://example.com/mcp";

const allowing = (names: readonly string[]): JsonObject =>
  withBuiltIns(levels("off", Object.fromEntries(names.map((name) => [name, "allow"]))));

export const coordinating = (...agents: JsonObject[]): JsonObject => ({
  ...allowing(["Glob"]),
  multiagent: { type: "coordinator", agents },
});

const withNetwork = read.object({ networking: read.record });

/** Whether an environment's `config`, or a credential's `auth`, has the hosts that were sent. */
const showsLimit = (part: unknown, type: NetworkType = "limited"): boolean =>
  jsonEqual(pick(withNetwork(part)?.networking ?? {}, Object.keys(NETWORKING)), { ...NETWORKING, type });

/** Writes each table to one agent, the first by a create and the others by updates, and reads it back. */
async function restrictionsComeBack(
  scratch: Scratch,
  tables: PermissionTable[],
  write: (table: PermissionTable) => JsonObject,
  readBack: (agent: JsonObject) => PermissionTable,
): Promise<Verdict> {
  let agent: ScratchObject | undefined;
  const lost: string[] = [];
  for (const table of tables) {
    const consequence = "Deploying such a restriction fails.";
    if (agent) await mustAccept(scratch.updateAgent(agent, write(table)), consequence);
    else agent = await mustAccept(scratch.agent(write(table)), consequence);
    lost.push(...differences(table, readBack(await scratch.get(agent.path))));
  }
  if (lost.length === 0) return holds("Each default and each tool's own level reads back as it was sent.");
  return fails(
    `The service does not keep every restriction: ${[...new Set(lost)].join("; ")}. ` +
      "Deploying such a restriction fails, and leaves those tools open until you remove them.",
  );
}

/** Creates a deployment that has no schedule, so that it never runs. */
async function createDeployment(scratch: Scratch, agent: JsonObject): Promise<ScratchObject> {
  return scratch.create("/deployments", {
    name: scratch.name(),
    agent,
    environment_id: (await scratch.environment()).id,
    initial_events: [{ type: "user.message", content: [{ type: "text", text: "Reply with the word done." }] }],
    budget: BUDGET,
  });
}

export const writeChecks: Check[] = [
  {
    code: "dialect",
    description: "An update in your `qoder:dialect` changes one field, keeps the others and adds a version.",
    needs: ["models"],
    async run(scratch: Scratch): Promise<Verdict> {
      const { dialect } = scratch.client.settings;
      const system = "Reply with the word done.";
      let agent: ScratchObject;
      try {
        agent = await scratch.agent({ system, ...allowing(["Glob"]) });
        await scratch.updateAgent(agent, { description: "updated" });
      } catch (error) {
        const isOtherDialect =
          error instanceof ApiError &&
          (error.status === 405 || /^(system|instructions)$/.test(error.unknownField ?? ""));
        if (!isOtherDialect) throw error;
        const other = dialect === "merge" ? "replace" : "merge";
        return fails(
          `The service refuses the "${dialect}" dialect, so deployments fail. Set qoder:dialect to "${other}".`,
        );
      }
      const live = await scratch.get(agent.path);
      const isKept = promptOf(live) === system && builtInsOf(live).named.has("Glob") && scratch.isOurs(live);
      if (isKept && live.description === "updated" && live.version === 2) {
        return holds(`An update in the "${dialect}" dialect changes one field, keeps the others and adds a version.`);
      }
      return fails(
        `An update in the "${dialect}" dialect did not change just its field and add one version. ` +
          "Deployments may lose fields. Check qoder:dialect.",
      );
    },
  },
  {
    code: "stale-version",
    description: "An update with a stale version gets 409.",
    needs: ["dialect"],
    async run(scratch: Scratch): Promise<Verdict> {
      const agent = await scratch.agent();
      const { version } = agent.reply;
      await scratch.updateAgent(agent, { description: "first" });
      const refused = await refusal(scratch.updateAgent(agent, { description: "second", version }), [409]);
      if (refused) return holds("An update with a stale version gets 409.");
      return fails("An update with a stale version succeeds. A deployment can silently overwrite a concurrent edit.");
    },
  },
  {
    code: "idempotency-key",
    description: "A create that is sent twice with one key makes one agent (either answer is safe).",
    needs: ["dialect"],
    async run(scratch: Scratch): Promise<Verdict> {
      const [fields, key] = [{ name: scratch.name() }, randomUUID()];
      const [first, second] = [await scratch.agent(fields, key), await scratch.agent(fields, key)];
      if (first.id === second.id) return holds("A create that is sent twice with one key makes one agent.");
      return holds("The service ignores the key. After a lost reply, the provider finds the agent by its marker.");
    },
  },
  {
    code: "marker-lookup",
    description: "A new agent is listed at once with its metadata, so that it is found after a lost reply.",
    needs: ["dialect"],
    async run(scratch: Scratch): Promise<Verdict> {
      const { id } = await scratch.agent();
      const { items } = (await scratch.client.pages("/agents").next()).value as Page;
      if (items.some((item) => item.id === id && scratch.isOurs(item))) {
        return holds("A new agent is on the first page of the listing at once, with its metadata.");
      }
      return fails("The listing does not start with a new agent and its metadata. A lost reply can leave a duplicate.");
    },
  },
  {
    code: "clearing",
    description: "An empty value clears a text, a list, the roster and a metadata key.",
    needs: ["dialect"],
    async run(scratch: Scratch): Promise<Verdict> {
      const tools = { ...withServer(UNUSED_SERVER, levels("ask")), ...coordinating({ type: "self" }) };
      const agent = await scratch.agent({ ...tools, description: "set", system: "set", metadata: { note: "set" } });
      const empty = { description: "", system: "", tools: [], mcp_servers: [], multiagent: null };
      const remedy = "To remove a field from an agent, replace the agent.";
      await mustAccept(scratch.updateAgent(agent, { ...empty, metadata: { note: null } }), remedy);
      const live = await scratch.get(agent.path);
      const now = { ...pick(live, Object.keys(empty)), system: promptOf(live), metadata: live.metadata?.note };
      const kept = Object.entries(now).flatMap(([field, value]) => (isEmpty(value) ? [] : field));
      if (kept.length === 0) return holds("An empty value clears a text, a list, the roster and a metadata key.");
      return fails(`An update cannot clear ${kept.join(", ")}. ${remedy}`);
    },
  },
  {
    code: "archiving",
    description: "An archived agent reads as archived, or answers 404.",
    needs: ["dialect"],
    async run(scratch: Scratch): Promise<Verdict> {
      const { path } = await scratch.agent();
      const consequence = "Assume that an agent can run after its resource is deleted.";
      await mustAccept(scratch.post(`${path}/archive`), consequence);
      const live = await scratch.find(path);
      if (!live) return holds("An archived agent answers 404, which the provider reads as gone.");
      if (isArchived(live)) return holds("An archived agent can still be read, and shows as archived.");
      return fails(`An archived agent still reads as live. ${consequence}`);
    },
  },
  {
    code: "built-in-names",
    description: "Every core tool's name is accepted, though `VideoGen` may be refused.",
    needs: ["dialect"],
    async run(scratch: Scratch): Promise<Verdict> {
      if (!(await refusal(scratch.agent(allowing(builtInTools)), [400])))
        return holds("Every built-in name is accepted.");
      const refused = await refusal(scratch.agent(allowing(CORE_TOOLS)), [400]);
      if (refused)
        return fails(`${refused.message} A default of "ask" names every core tool, so it cannot be deployed.`);
      const newer = builtInTools.filter((name) => !CORE_TOOLS.includes(name)).join(" or ");
      return holds(`The service refuses ${newer}, which the provider sends only if your program names it.`);
    },
  },
  {
    code: "built-in-restrictions",
    description: "The built-in toolset's default and each tool's level read back after a create and an update.",
    needs: ["dialect"],
    run(scratch: Scratch): Promise<Verdict> {
      const tables = [levels("off", { Glob: "allow", Bash: "ask" }), levels("allow", { Bash: "off", Write: "ask" })];
      return restrictionsComeBack(scratch, tables, withBuiltIns, builtInsOf);
    },
  },
  {
    code: "mcp-restrictions",
    description: "An MCP toolset's default and each tool's level read back after a create and an update.",
    needs: ["dialect"],
    run(scratch: Scratch): Promise<Verdict> {
      const tables = [levels("off", { get: "allow", put: "ask" }), levels("ask", { get: "allow", drop: "off" })];
      return restrictionsComeBack(scratch, tables, (table) => withServer(UNUSED_SERVER, table), serverToolsOf);
    },
  },
  {
    code: "environment-networking",
    description: "The allowed hosts of a `limited` environment read back.",
    needs: ["credential"],
    async run(scratch: Scratch): Promise<Verdict> {
      const consequence = "Assume that sessions can reach any host.";
      const { path } = await mustAccept(scratch.environmentWith("limited"), consequence);
      if (!showsLimit((await scratch.get(path)).config)) {
        return fails(`An environment's allowed hosts do not read back. ${consequence}`);
      }
      return holds("An environment's allowed hosts read back as sent. --run --unlisted-host checks their effect.");
    },
  },
  {
    code: "allowed-hosts-type",
    description: "A network of the type `allowed_hosts` reads back as sent, unless the service refuses that type.",
    needs: ["environment-networking"],
    async run(scratch: Scratch): Promise<Verdict> {
      const creation = scratch.environmentWith("allowed_hosts");
      if (await refusal(creation, [400])) {
        return holds("The service refuses the type allowed_hosts, so a program that declares it fails. Use limited.");
      }
      const { config } = await scratch.get((await creation).path);
      if (showsLimit(config, "allowed_hosts")) return holds("The type allowed_hosts reads back.");
      return fails("The type allowed_hosts is accepted and does not read back, so deploying it fails. Use limited.");
    },
  },
  {
    code: "credential-networking",
    description: "A credential with allowed hosts is accepted, and they read back (either answer to that is safe).",
    needs: ["credential"],
    async run(scratch: Scratch): Promise<Verdict> {
      const vault = await scratch.create("/vaults", { display_name: scratch.name() });
      const auth = {
        type: "environment_variable",
        secret_name: "DOCTOR",
        secret_value: "none",
        networking: NETWORKING,
      };
      const creation = scratch.create(`${vault.path}/credentials`, { auth });
      const live = await scratch.get((await mustAccept(creation, "Deploying such a credential fails.")).path);
      if (showsLimit(live.auth)) return holds("A credential's allowed hosts read back as sent.");
      return holds("A credential's allowed hosts do not read back. The provider warns, and counts it as unlimited.");
    },
  },
  {
    code: "pins",
    description: "A roster and a deployment stay on the version that they pin.",
    needs: ["dialect"],
    async run(scratch: Scratch): Promise<Verdict> {
      const member = await scratch.agent();
      const pin = { type: "agent", id: member.id, version: 1 };
      await scratch.updateAgent(member, { description: "before the pins" });
      const [lead, deployment] = [await scratch.agent(coordinating(pin)), await createDeployment(scratch, pin)];
      await scratch.updateAgent(member, { description: "after the pins" });
      const pins = {
        roster: membersOf(readAgent(await scratch.get(lead.path)))[0],
        deployment: readDeployment(await scratch.get(deployment.path)).agent,
      };
      const moved = Object.entries(pins).flatMap(([name, each]) => (Number(each?.version) === 1 ? [] : name));
      if (moved.length === 0) return holds("A roster and a deployment stay on the version that they pin.");
      return fails(
        `The pin of a ${moved.join(" and of a ")} moved. A console edit can reach it with no plan showing it.`,
      );
    },
  },
  {
    code: "paused-schedule",
    description: "A paused deployment stays paused when it gets a schedule, and the schedule can be removed.",
    needs: ["dialect"],
    async run(scratch: Scratch): Promise<Verdict> {
      const { path } = await createDeployment(scratch, { type: "agent", id: (await scratch.agent()).id, version: 1 });
      const after = async (write: Promise<unknown>, ifRefused: string): Promise<JsonObject> => {
        await mustAccept(write, ifRefused);
        return scratch.get(path);
      };
      const noPause = "A pause does not take effect, so only archiving stops a deployment.";
      if ((await after(scratch.post(`${path}/pause`), noPause)).status !== "paused") return fails(noPause);
      // The schedule is half a year away, so that it cannot fire during the check.
      const expression = `0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`;
      const schedule = { type: "cron", expression, timezone: "UTC" };
      const scheduled = await after(
        scratch.post(path, { schedule }),
        "A paused deployment cannot be given a schedule.",
      );
      if (!scheduled.schedule) return unknown("The schedule that was added does not read back.");
      if (scheduled.status !== "paused") return fails("Adding a schedule unpauses a deployment, which can then run.");
      const noRemoval = "A schedule cannot be removed. Pause or replace the deployment instead.";
      if ((await after(scratch.post(path, { schedule: null }), noRemoval)).schedule) return fails(noRemoval);
      return holds("A paused deployment stays paused when it gets a schedule, and the schedule can be removed.");
    },
  },
];
