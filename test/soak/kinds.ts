// For each kind, the values that a history may change: how the program declares each, how the console sets it, and how
// to read it from the emulator. Nothing here uses the provider's own comparison.
import { join } from "node:path";
import { folderOf } from "../kinds/support";
import { manifest, MCP, say } from "../kinds/table";
import { argumentsFor } from "../runtime/support";

export type Values = Record<string, any>;

export interface Model {
  /** The choices for each value. The choices of one in `access` go from the least access to the most. */
  choices: Record<string, unknown[]>;
  access?: string[];
  declare(values: Values): object;
  /** Only an agent has versions. */
  read(id: string, version?: number): Values;
  /** Sets these values in the console. `all` has the others too. */
  edit?(id: string, changed: Values, all: Values): void;
  /** The service refuses a stale write. For the other kinds an edit can be noticed only up to the read before the write. */
  detectsConflicts?: boolean;
  /** Adds something that removing the object would lose, and gives its id. */
  addForeign?(id: string): string;
  /** Arguments that make a replacement. */
  replacing?: object;
}

const TEXTS = ["one", "two", "three"];
const [NO, YES] = [false, true];
const hostsOf = ({ a, b }: Values) => ["always.example", ...(a ? ["a.example"] : []), ...(b ? ["b.example"] : [])];
const readHosts = ({ allowed_hosts }) => ({
  a: allowed_hosts.includes("a.example"),
  b: allowed_hosts.includes("b.example"),
});
const labels = ({ team }: Values) => ({ metadata: { team } });

/** Call it once in a test. Each function makes what its kind refers to, so call that once in a history. */
export function models(cloud): Record<string, () => Model> {
  const folders = Object.fromEntries(TEXTS.map((text) => [text, folderOf({ "SKILL.md": manifest("review", text) })]));
  let added = 0;
  const outsider = (more: object) => cloud.createAgent({ name: "outsider", model: "auto", ...more }).id;

  return {
    Agent() {
      const toolset = ({ Bash, Grep }: Values, enabled: string, policy: string) => {
        const on = Object.entries({ Bash, Grep, Read: "runs" }).filter(([, level]) => level !== "hidden");
        const configs = on
          .filter(([, level]) => level === "asks")
          .map(([name]) => ({ name, [policy]: { type: "always_ask" } }));
        return [{ type: "agent_toolset_20260401", [enabled]: on.map(([name]) => name), configs }];
      };
      const levels = ["hidden", "asks", "runs"];
      return {
        choices: { Bash: levels, Grep: levels, system: TEXTS, team: TEXTS },
        access: ["Bash", "Grep"],
        detectsConflicts: true,
        declare: (values) => ({
          model: "auto",
          system: values.system,
          tools: toolset(values, "enabledTools", "permissionPolicy"),
          ...labels(values),
        }),
        read(id, version) {
          const { system, metadata } = cloud.agentVersions(id).find((it) => it.version === version) ?? cloud.get(id);
          const [Bash, Grep] = ["Bash", "Grep"].map((tool) => cloud.toolAccess(id, tool, { version }));
          return { Bash, Grep, system, team: metadata.team };
        },
        edit: (id, _changed, all) =>
          cloud.edit(id, {
            system: all.system,
            tools: toolset(all, "enabled_tools", "permission_policy"),
            ...labels(all),
          }),
      };
    },

    Environment: () => ({
      choices: { a: [NO, YES], b: [NO, YES], script: TEXTS, description: TEXTS, team: TEXTS },
      access: ["a", "b"],
      declare: (values) => ({
        description: values.description,
        config: {
          type: "cloud",
          setupScript: values.script,
          networking: { type: "limited", allowedHosts: hostsOf(values) },
        },
        ...labels(values),
      }),
      read(id) {
        const { config, description, metadata } = cloud.get(id);
        return { ...readHosts(config.networking), script: config.setup_script, description, team: metadata.team };
      },
      edit: (id, _changed, all) =>
        cloud.edit(id, {
          description: all.description,
          config: {
            type: "cloud",
            setup_script: all.script,
            networking: { type: "limited", allowed_hosts: hostsOf(all) },
          },
          ...labels(all),
        }),
    }),

    Credential() {
      const vaultId = cloud.create("vaults", { display_name: "shared" }).id;
      const type = "environment_variable";
      return {
        choices: { a: [NO, YES], b: [NO, YES], team: TEXTS },
        access: ["a", "b"],
        declare: (values) => ({
          vaultId,
          auth: {
            type,
            secretName: "KEY",
            secretValue: "canary",
            networking: { type: "limited", allowedHosts: hostsOf(values) },
          },
          ...labels(values),
        }),
        read: (id) => ({ ...readHosts(cloud.get(id).auth.networking), team: cloud.get(id).metadata.team }),
        edit: (id, _changed, all) =>
          cloud.edit(id, {
            auth: { type, networking: { type: "limited", allowed_hosts: hostsOf(all) } },
            ...labels(all),
          }),
      };
    },

    Deployment() {
      const least = argumentsFor("Deployment", cloud);
      const vault = cloud.create("vaults", { display_name: "shared" }).id;
      const store = cloud.create("memory_stores", { name: "shared" }).id;
      const schedule = { type: "cron", expression: "0 2 * * *", timezone: "UTC" };
      return {
        choices: {
          status: ["paused", "active"],
          budget: ["5", "10", "20"],
          vault: [NO, YES],
          mount: ["read_only", "read_write"],
          task: TEXTS,
        },
        access: ["status", "budget", "vault", "mount"],
        declare: (values) => ({
          ...least,
          schedule,
          paused: values.status === "paused",
          budget: { type: "limit", maxCreditCost: values.budget },
          vaultIds: values.vault ? [vault] : [],
          resources: [{ type: "memory_store", memoryStoreId: store, access: values.mount }],
          initialEvents: say(values.task),
        }),
        read(id) {
          const { status, budget, vault_ids, resources, initial_events } = cloud.get(id);
          const task = initial_events[0].content[0].text;
          return {
            status,
            budget: String(budget.max_credit_cost),
            vault: vault_ids.length > 0,
            mount: resources[0].access,
            task,
          };
        },
        edit: (id, changed, all) =>
          cloud.edit(id, {
            status: changed.status,
            budget: { type: "limit", max_credit_cost: all.budget },
            vault_ids: all.vault ? [vault] : [],
            resources: [{ type: "memory_store", memory_store_id: store, access: all.mount }],
            initial_events: say(all.task),
          }),
      };
    },

    MemoryStore: () => ({
      choices: { description: TEXTS, team: TEXTS },
      declare: (values) => ({ description: values.description, ...labels(values) }),
      read: (id) => ({ description: cloud.get(id).description, team: cloud.get(id).metadata.team }),
      edit: (id, _changed, all) => cloud.edit(id, { description: all.description, ...labels(all) }),
      addForeign: (id) =>
        cloud.create("memories", { memory_store_id: id, path: `${++added}.md`, content: "Learned." }).id,
    }),

    Memory() {
      const least = argumentsFor("Memory", cloud);
      return {
        choices: { content: TEXTS },
        detectsConflicts: true,
        declare: ({ content }) => ({ ...least, content }),
        read: (id) => ({ content: cloud.get(id).content }),
        edit: (id, changed) => cloud.edit(id, changed),
        replacing: { path: "moved.md" },
      };
    },

    Skill: () => ({
      choices: { text: TEXTS },
      declare: ({ text }) => ({ path: folders[text] }),
      read: (id) => ({
        text: TEXTS.find((text) => String(cloud.skillFiles(id)["review/SKILL.md"]) === manifest("review", text)),
      }),
      edit: (id, { text }) => cloud.addSkillVersion(id, { "review/SKILL.md": manifest("review", text) }),
      addForeign: (skill_id) => outsider({ skills: [{ type: "custom", skill_id }] }),
      replacing: { displayTitle: "Other" },
    }),

    Vault: () => ({
      choices: {},
      declare: () => ({}),
      read: () => ({}),
      addForeign: (vault_id) =>
        cloud.create("credentials", {
          vault_id,
          auth: { type: "static_bearer", mcp_server_url: `${MCP}/${++added}`, token: "theirs" },
        }).id,
    }),

    File: () => ({
      choices: {},
      declare: () => ({ path: join(folders.one!, "SKILL.md") }),
      read: () => ({}),
      addForeign: (file_id) =>
        cloud.create("deployments", {
          name: `outsider ${++added}`,
          agent: outsider({}),
          environment_id: cloud.create("environments", { name: "other" }).id,
          initial_events: say("Go"),
          resources: [{ type: "file", file_id }],
        }).id,
      replacing: { name: "other.md" },
    }),
  };
}
