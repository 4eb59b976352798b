// What a reviewer reads in the plan of a first deployment, and in those of ordinary pull requests.
import { expect, it } from "vitest";
import { formatReport } from "../../provider/automation";
import { mcp } from "../../provider/sdk/resources/tools";
import { folderOf } from "../kinds/support";
import { manifest } from "../kinds/table";
import { allowing, useCloud } from "../support/cloud";
import { idOf, Lifecycle, pinOn, secret } from "../support/lifecycle";
import { agent, deploy, deployment } from "./support";

let cloud;
useCloud((started) => (cloud = started));

const url = "https://crm.example.com/mcp";
const policy = (days: number) => folderOf({ "SKILL.md": manifest("policy", `Refund within ${days} days.`) });
const lookup = (properties: object) => ({
  ...{ type: "custom", name: "lookup", description: "Finds an order." },
  inputSchema: { type: "object", properties },
});

const system = (): any => ({
  policy: { type: "Skill", args: { path: policy(30) } },
  refunds: agent([], {
    system: "Refund everyone.",
    tools: [...allowing("Read"), lookup({ id: { type: "string" } }), mcp("crm", { allow: ["get_customer"] })],
    mcpServers: [{ name: "crm", url }],
    skills: [{ type: "custom", skillId: idOf("policy") }],
    metadata: { team: "support" },
  }),
  lead: agent(["Read"], { multiagent: { type: "coordinator", agents: [pinOn("refunds")] } }),
  sandbox: {
    type: "Environment",
    args: {
      config: {
        type: "cloud",
        networking: { type: "limited", allowedHosts: ["crm.example.com"] },
        packages: { pip: ["mypy"] },
      },
    },
  },
  keys: { type: "Vault", args: {} },
  crm: {
    type: "Credential",
    args: { vaultId: idOf("keys"), auth: { type: "static_bearer", mcpServerUrl: url, token: secret("CANARY") } },
  },
  nightly: deployment(pinOn("lead"), {
    vaultIds: [idOf("keys")],
    budget: { maxCreditCost: "5" },
    schedule: { expression: "0 2 * * *", timezone: "UTC" },
  }),
});

/** Gives the lines of each row of the Markdown table, in the table's order, and the changed lines of its diffs. */
function asRead(plan) {
  const lines = formatReport(plan, "markdown").replaceAll("`", "").split("\n");
  const cells = lines.filter((line) => /^\| \w/.test(line)).map((line) => line.slice(2, -2).split(" | "));
  const rows = Object.fromEntries(cells.map(([, name, text]) => [name.split(" ")[0], text.split("<br>")]));
  return { rows, order: Object.keys(rows), diff: lines.filter((line) => /^[+-]/.test(line)) };
}

async function review(edit: (program: any) => unknown) {
  const [stack, program] = [await deploy(cloud, system()), system()];
  edit(program);
  // A new agent must come before the coordinator that names it.
  return asRead(await stack.plan({ ...(program.billing && { billing: program.billing }), ...program }));
}

it("a first deployment has each agent's model and prompt, and names each new object", async () => {
  const { rows, diff } = asRead(await new Lifecycle(cloud).plan(system()));
  expect(rows.refunds).toEqual(expect.arrayContaining(["model: ultimate", `mcpServers.crm.url: ${url}`]));
  expect(diff).toEqual(expect.arrayContaining(["+Refund everyone.", "+Finds an order."]));
  expect(rows.crm).toEqual(["gains a token for crm.example.com", "vaultId: keys", `auth.mcpServerUrl: ${url}`]);
  expect(rows.nightly.slice(0, 3)).toEqual(["gains agent lead", "gains environment sandbox", "gains vault keys"]);
});

it("a new prompt and model come before the pins that follow them", async () => {
  const { rows, order, diff } = await review(({ refunds }) =>
    Object.assign(refunds.args, { system: "Refund nobody.", model: "auto" }),
  );
  expect(order).toEqual(["refunds", "lead", "nightly"]);
  expect(rows.refunds).toEqual(["model: ultimate → auto", "Diff below: system"]);
  expect(rows.lead).toEqual(["moves its pin on refunds from version 1 to its new version"]);
  expect(diff).toEqual(["-Refund everyone.", "+Refund nobody."]);
});

it("a package reads as an addition to the list, and a host as a gain", async () => {
  const { rows } = await review(({ sandbox: { args } }) => {
    args.config.networking.allowedHosts.push("pypi.org");
    args.config.packages.pip.push("black");
  });
  expect(rows.sandbox.slice(0, 3)).toEqual([
    "gains network access to pypi.org",
    "config.packages.pip: adds black",
    "reaches Deployment nightly",
  ]);
});

it("a URL and metadata have both values, and a schema's diff has only what changed", async () => {
  const { rows, diff } = await review(({ refunds: { args } }) => {
    args.tools[1] = lookup({ id: { type: "integer" } });
    args.mcpServers[0].url = `${url}/v2`;
    args.metadata.team = "billing";
  });
  expect(rows.refunds).toContain(`mcpServers.crm.url: ${url} → ${url}/v2`);
  expect(rows.refunds).toContain("metadata.team: support → billing");
  expect(diff).toEqual(['-      "type": "string"', '+      "type": "integer"']);
});

it("a schedule and a budget have both values, and a plain variable is not called a secret", async () => {
  const { rows } = await review(({ nightly: { args } }) => {
    args.schedule.expression = "0 * * * *";
    args.budget.maxCreditCost = "20";
    args.environmentVariables = { MODE: "quiet" };
  });
  expect(rows.nightly).toEqual([
    "gains variable MODE",
    "has its budget raised from 5 to 20 credits",
    "is rescheduled from 0 2 * * * (UTC) to run at 0 * * * * (UTC)",
    "environmentVariables.MODE: quiet",
  ]);
});

it("a new member with a web tool says what opens the network, and the old one only leaves", async () => {
  const { rows } = await review((program) => {
    program.billing = agent(["WebFetch"]);
    program.lead.args.multiagent.agents = [pinOn("billing")];
    delete program.refunds;
  });
  expect(rows.billing).toContain("nightly: network unrestricted, through WebFetch");
  expect(rows.lead.slice(0, 3)).toEqual([
    "gains roster member billing",
    "loses roster member refunds",
    "reaches Deployment nightly",
  ]);
  expect(rows.refunds.join()).not.toContain("network");
});

it("a skill's text has a diff, and its row names the agents that read it", async () => {
  const { rows, diff } = await review((program) => (program.policy.args.path = policy(60)));
  expect(rows).toEqual({
    policy: [
      "changes its content",
      "is used by the agent refunds",
      "changes the file SKILL.md",
      "Diff below: SKILL.md",
    ],
  });
  expect(diff).toEqual(["-Refund within 30 days.", "+Refund within 60 days."]);
});
