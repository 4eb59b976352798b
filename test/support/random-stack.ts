// A stack with a resource of every kind that bears on access, and the edits that a program or a person can make to it.
import fc from "fast-check";
import type { Emulator } from "../../provider/emulator";
import { allowing, wireTools } from "./cloud";
import { idOf, pinOn, type Lifecycle, type Program } from "./lifecycle";

const limited = (...allowedHosts: string[]) => ({ type: "limited", allowedHosts });
const NETWORKS = [limited("a.example.com"), limited("a.example.com", "b.example.com"), { type: "unrestricted" }];
const TOOLS = [["Read"], ["Read", "Grep"], ["Read", "Grep", "Bash"]];

/** Each setting has the values 0, 1 and 2. Among these, a lower value grants no more than a higher one. */
export const ACCESS = [
  ...["workerTools", "leadTools", "server", "roster", "extraAgent", "network", "credential", "credentialHosts"],
  ...["spareCredential", "vault", "store", "repository", "variables", "budget", "active", "schedule", "secondRun"],
];
/** These change no access. */
export const HARMLESS = ["workerPrompt", "leadPrompt", "description", "firstMessage", "secretValue"];
/** With 2, the worker has `ignoreChanges: ["tools"]`. */
export const SETTINGS = [...ACCESS, ...HARMLESS, "ignoresTools"];

export type Settings = Record<string, number>;

export const anySettings: fc.Arbitrary<Settings> = fc.record(
  Object.fromEntries(SETTINGS.map((name) => [name, fc.noBias(fc.nat(2))])),
);

export function programOf(s: Settings): Program {
  const agent = (args) => ({ type: "Agent", args: { model: "ultimate", ...args } });
  const variable = (vault, secretName, networking?) => ({
    type: "Credential",
    args: {
      vaultId: idOf(vault),
      auth: { type: "environment_variable", secretName, secretValue: `CANARY-${s.secretValue}`, networking },
    },
  });
  const url = "https://github.com/example/shop";
  const run = {
    environmentId: idOf("sandbox"),
    initialEvents: [{ type: "user.message", content: [{ type: "text", text: `Start ${s.firstMessage}.` }] }],
  };
  const program = {
    worker: {
      ...agent({
        system: `Work ${s.workerPrompt}.`,
        tools: [
          ...allowing(...TOOLS[s.workerTools]),
          ...(s.server === 1
            ? [{ type: "mcp_toolset", mcpServerName: "git", permissionPolicy: { type: "always_ask" } }]
            : []),
        ],
        mcpServers: s.server || s.ignoresTools === 2 ? [{ name: "git", url: "https://mcp.example.com/git" }] : [],
      }),
      ignore: s.ignoresTools === 2 ? ["tools"] : undefined,
    },
    extra: s.extraAgent === 2 && agent({ tools: allowing("WebFetch") }),
    lead: agent({
      system: `Lead ${s.leadPrompt}.`,
      tools: allowing(...TOOLS[s.leadTools]),
      multiagent: s.roster
        ? { type: "coordinator", agents: [pinOn("worker"), ...(s.roster + s.extraAgent === 4 ? [pinOn("extra")] : [])] }
        : undefined,
    }),
    sandbox: {
      type: "Environment",
      args: { description: `Sandbox ${s.description}.`, config: { type: "cloud", networking: NETWORKS[s.network] } },
    },
    vault: { type: "Vault", args: {} },
    spare: { type: "Vault", args: {} },
    password: s.credential && variable("vault", "DB_PASSWORD", NETWORKS[s.credentialHosts]),
    key: s.spareCredential === 2 && variable("spare", "API_KEY"),
    notes: { type: "MemoryStore", args: {} },
    nightly: {
      type: "Deployment",
      secret: s.variables ? ["environmentVariables"] : [],
      args: {
        ...run,
        agent: pinOn("lead"),
        description: `Nightly ${s.description}.`,
        vaultIds: ["vault", "spare"].slice(0, s.vault).map(idOf),
        resources: [
          ...(s.repository ? [{ type: "github_repository", url }] : []),
          ...(s.store
            ? [{ type: "memory_store", memoryStoreId: idOf("notes"), access: s.store > 1 ? "read_write" : "read_only" }]
            : []),
        ],
        repositoryTokens: s.repository > 1 ? [{ url, authorizationToken: `CANARY-${s.secretValue}` }] : undefined,
        environmentVariables: Object.fromEntries(
          ["MODE", "REGION"].slice(0, s.variables).map((name) => [name, `CANARY-${s.secretValue}`]),
        ),
        budget: s.budget < 2 ? { maxCreditCost: `${s.budget + 1}` } : undefined,
        paused: s.active === 0,
        schedule: s.schedule ? { expression: "0 3 * * *", timezone: "UTC" } : undefined,
      },
    },
    second: s.secondRun === 2 && { type: "Deployment", args: { ...run, agent: pinOn("worker") } },
  };
  return Object.fromEntries(Object.entries(program).filter(([, declaration]) => declaration)) as Program;
}

/** What a person may do in the console. Each takes a number from 0 to 2. */
export function consoleEdits(cloud: Emulator, stack: Lifecycle): ((choice: number) => unknown)[] {
  const networking = (n: number) =>
    n < 2 ? { type: "limited", allowed_hosts: ["a.example.com", "b.example.com"].slice(0, n + 1) } : NETWORKS[2];
  return [
    (n) => cloud.editAgent(stack.id("worker"), { tools: wireTools(...TOOLS[n]) }),
    (n) => cloud.editAgent(stack.id("lead"), { tools: wireTools(...TOOLS[n]) }),
    (n) => cloud.editAgent(stack.id("worker"), { description: `By hand ${n}.` }),
    (n) => cloud.edit(stack.id("sandbox"), { config: { type: "cloud", networking: networking(n) } }),
    (n) => cloud.edit(stack.id("nightly"), { budget: n < 2 ? { type: "limit", max_credit_cost: `${n + 1}` } : null }),
    (n) => cloud.edit(stack.id("nightly"), { vault_ids: ["vault", "spare"].slice(0, n).map((it) => stack.id(it)) }),
    () => cloud.get(stack.id("nightly")).status === "active" && cloud.edit(stack.id("nightly"), { status: "paused" }),
    (n) =>
      cloud.create("credentials", {
        vault_id: stack.id(n ? "vault" : "spare"),
        auth: {
          type: "environment_variable",
          secret_name: `BY_HAND_${cloud.list("credentials", { includeArchived: true }).length}`,
          secret_value: "CANARY",
        },
      }),
  ];
}

/** Adds what uses the stack's objects from outside it: a deployment, and a coordinator that follows the worker. */
export function addOutsiders(cloud: Emulator, stack: Lifecycle) {
  const agents = [{ type: "agent", id: stack.id("worker"), version: "latest" }];
  const { id } = cloud.createAgent({
    name: "outsider",
    model: "ultimate",
    tools: wireTools("Read"),
    multiagent: { type: "coordinator", agents },
  });
  return cloud.create("deployments", {
    name: "by-hand",
    agent: { type: "agent", id, version: 1 },
    environment_id: stack.id("sandbox"),
    vault_ids: [stack.id("vault")],
    initial_events: [{ type: "user.message", content: [{ type: "text", text: "Go." }] }],
  });
}
