// A stack with every kind of resource, and the changes that its program, its files and the console can make to it.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Emulator } from "../../provider/emulator";
import { manifest, say } from "../kinds/table";
import { allowing, wireTools } from "../support/cloud";
import { idOf, lateValue, pinOn, type Program, secret } from "../support/lifecycle";

/** Each setting is 0, 1 or 2. The last two are the contents of files. */
export const SETTINGS = [
  ...[
    "workerTools",
    "workerPrompt",
    "model",
    "server",
    "token",
    "lateText",
    "usesSkill",
    "extra",
    "leadTools",
    "roster",
  ],
  ...["leadPrompt", "network", "script", "packages", "second", "vaultName", "credential", "hosts", "store", "memory"],
  ...["memoryText", "environment", "mounts", "variable", "budget", "paused", "schedule", "message", "adhoc", "team"],
  ...["skillTitle", "skillText", "fileText"],
];
export type Settings = Record<string, number>;

const TOOLS = [["Read"], ["Grep", "Read"], ["Bash", "Grep", "Read"]];
const HOSTS = [["a.example.com"], ["a.example.com", "b.example.com"]];
const network = (n: number) => (HOSTS[n] ? { type: "limited", allowedHosts: HOSTS[n] } : { type: "unrestricted" });
const wireNetwork = (n: number) => (HOSTS[n] ? { type: "limited", allowed_hosts: HOSTS[n] } : { type: "unrestricted" });

export function writeFiles(folder: string, s: Settings) {
  mkdirSync(join(folder, "review"), { recursive: true });
  writeFileSync(join(folder, "review/SKILL.md"), manifest("review", `Skill text ${s.skillText}.`));
  writeFileSync(join(folder, "brief.txt"), `File text ${s.fileText}.`);
}

/** Every secret contains "CANARY". Every object has its resource's name in `metadata.resource`. */
export function programOf(folder: string, s: Settings): Program {
  const token = (use: string) => secret(`CANARY-${use}-${s.token}`);
  const members = [pinOn("worker"), ...(s.roster === 2 && s.extra ? [pinOn("extra")] : [])];
  const resources: Record<string, any> = {
    review: ["Skill", { path: join(folder, "review"), displayTitle: `Review ${s.skillTitle}` }],
    brief: ["File", { path: join(folder, "brief.txt") }],
    worker: [
      "Agent",
      {
        model: s.model ? "ultimate" : "auto",
        system: s.workerPrompt === 2 ? token("prompt") : `Work ${s.workerPrompt}.`,
        tools: allowing(...TOOLS[s.workerTools]),
        mcpServers: s.server
          ? [
              { name: "crm", url: secret(`https://crm.example.com/CANARY-${s.token}`) },
              { name: "git", url: `https://git.example.com/${s.server}` },
            ]
          : [],
        skills: s.usesSkill ? [{ type: "custom", skillId: idOf("review") }] : [],
        metadata: { team: `team-${s.team}` },
      },
    ],
    extra: s.extra && ["Agent", { model: "auto", tools: allowing(...TOOLS[s.extra]) }],
    lead: [
      "Agent",
      {
        model: "auto",
        system: `Lead ${s.leadPrompt}.`,
        description: s.lateText === 2 ? lateValue(`Late ${s.leadPrompt}.`) : `Leads ${s.lateText}.`,
        tools: allowing(...TOOLS[s.leadTools]),
        multiagent: s.roster ? { type: "coordinator", agents: members } : undefined,
      },
    ],
    sandbox: [
      "Environment",
      {
        config: {
          type: "cloud",
          networking: network(s.network),
          setupScript: s.script === 2 ? token("script") : `./setup ${s.script}`,
          packages: { pip: ["mypy", "ruff"].slice(0, s.packages) },
        },
      },
    ],
    second: s.second && ["Environment", { config: { type: "cloud", networking: network(s.second) } }],
    vault: ["Vault", { displayName: s.vaultName === 2 ? "Keys" : "Secrets" }],
    password: s.credential && [
      "Credential",
      {
        vaultId: idOf("vault"),
        auth: {
          type: "environment_variable",
          secretName: `PASSWORD_${s.credential}`,
          secretValue: token("password"),
          networking: network(s.hosts),
        },
      },
    ],
    notes: s.store && ["MemoryStore", { description: `Notes ${s.store}.` }],
    style: s.store &&
      s.memory && [
        "Memory",
        { memoryStoreId: idOf("notes"), path: `style-${s.memory}.md`, content: `Style ${s.memoryText}.` },
      ],
    nightly: [
      "Deployment",
      {
        agent: pinOn("lead"),
        environmentId: idOf(s.environment && s.second ? "second" : "sandbox"),
        initialEvents: say(`Start ${s.message}.`),
        vaultIds: s.mounts ? [idOf("vault")] : [],
        resources: [
          ...(s.mounts ? [{ type: "file", fileId: idOf("brief") }] : []),
          ...(s.store
            ? [
                {
                  type: "memory_store",
                  memoryStoreId: idOf("notes"),
                  access: s.mounts > 1 ? "read_write" : "read_only",
                },
              ]
            : []),
        ],
        environmentVariables: s.variable ? { KEY: token("variable"), MODE: `mode-${s.variable}` } : {},
        budget: s.budget < 2 ? { maxCreditCost: `${s.budget + 1}` } : undefined,
        paused: s.paused === 0,
        schedule: s.schedule ? { expression: `0 ${s.schedule} * * *`, timezone: "UTC" } : undefined,
      },
    ],
    adhoc: s.adhoc && [
      "Deployment",
      { agent: pinOn("worker"), environmentId: idOf("sandbox"), initialEvents: say(`Go ${s.adhoc}.`) },
    ],
  };
  return Object.fromEntries(
    Object.entries(resources)
      .filter(([, declared]) => declared)
      .map(([name, [type, args]]) => [
        name,
        { type, args: { ...args, metadata: { ...args.metadata, resource: name } } },
      ]),
  );
}

type Edit = (cloud: Emulator, id: string, choice: number) => unknown;

function editConfig(cloud: Emulator, id: string, part: object) {
  const { config } = cloud.get(id);
  const { type, allowed_hosts } = config.networking;
  const networking = type === "limited" ? { type, allowed_hosts } : { type };
  cloud.edit(id, { config: { ...config, networking, packages: { pip: config.packages.pip }, ...part } });
}
const archive: Edit = (cloud, id) => cloud.archive(id);

/** For each setting that has one, the resource that it shapes and an edit in the console to the same part. */
export const CONSOLE: Record<string, [resource: string, edit: Edit]> = {
  workerTools: ["worker", (cloud, id, n) => cloud.editAgent(id, { tools: wireTools(...TOOLS[n]) })],
  leadTools: ["lead", (cloud, id, n) => cloud.editAgent(id, { tools: wireTools(...TOOLS[n]) })],
  workerPrompt: ["worker", (cloud, id, n) => cloud.editAgent(id, { system: `Work ${n + 1}.` })],
  leadPrompt: ["lead", (cloud, id, n) => cloud.editAgent(id, { system: `Lead ${n + 1}.` })],
  team: [
    "worker",
    (cloud, id, n) => cloud.editAgent(id, { metadata: { ...cloud.get(id).metadata, team: `team-${n + 1}` } }),
  ],
  server: [
    "worker",
    (cloud, id, n) => {
      const moved = (it) => (it.name === "git" ? { ...it, url: `https://git.example.com/${n + 1}` } : it);
      cloud.editAgent(id, { mcp_servers: cloud.get(id).mcp_servers.map(moved) });
    },
  ],
  extra: ["extra", archive],
  network: ["sandbox", (cloud, id, n) => editConfig(cloud, id, { networking: wireNetwork(n) })],
  script: ["sandbox", (cloud, id, n) => editConfig(cloud, id, { setup_script: `./setup ${n + 1}` })],
  packages: ["sandbox", (cloud, id, n) => editConfig(cloud, id, { packages: { pip: ["black", "mypy"].slice(0, n) } })],
  hosts: [
    "password",
    (cloud, id, n) => cloud.edit(id, { auth: { type: "environment_variable", networking: wireNetwork(n) } }),
  ],
  credential: [
    "password",
    (cloud, id, n) => cloud.edit(id, { auth: { type: "environment_variable", networking: wireNetwork(n) } }),
  ],
  store: ["notes", (cloud, id, n) => cloud.edit(id, { description: `Notes ${n + 1}.` })],
  memoryText: ["style", (cloud, id, n) => cloud.edit(id, { content: `Style ${n + 1}.` })],
  memory: ["style", (cloud, id, n) => cloud.edit(id, { content: `Style ${n + 1}.` })],
  budget: [
    "nightly",
    (cloud, id, n) => cloud.edit(id, { budget: n ? { type: "limit", max_credit_cost: `${n + 1}` } : null }),
  ],
  paused: [
    "nightly",
    (cloud, id) => cloud.edit(id, { status: cloud.get(id).status === "active" ? "paused" : "active" }),
  ],
  variable: ["nightly", (cloud, id, n) => cloud.edit(id, { environment_variables: `MODE=mode-${n + 1}` })],
  message: ["nightly", (cloud, id, n) => cloud.edit(id, { initial_events: say(`Start ${n + 1}.`) })],
  adhoc: ["adhoc", archive],
  skillText: [
    "review",
    (cloud, id, n) => cloud.addSkillVersion(id, { "review/SKILL.md": manifest("review", `Skill text ${n + 1}.`) }),
  ],
  skillTitle: [
    "review",
    (cloud, id, n) => cloud.addSkillVersion(id, { "review/SKILL.md": manifest("review", `Skill text ${n + 1}.`) }),
  ],
};
