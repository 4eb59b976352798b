// What a lock gives to agent files.
import { createRequire } from "node:module";
import { expect, it } from "vitest";
import { loadTree } from "../../provider/files";
import { validatePaths } from "../../provider/files/validate";
import { argsIn, deploy, projectWith, read } from "../files/project";
import { lockOf, startMcp } from "../support/mcp";
import { agentFile, projectOf } from "./support";

// The built package is used, because `loadAgent` loads its code with `require`.
const qoder = createRequire(__filename)("pulumi-qoder");
const entry = (id: string, description = `Does ${id}.`) => ({ id, displayName: id, category: "research", description });
const lock = {
  "../qoder.lock.json": JSON.stringify({
    format: 1,
    servers: [],
    snorbe: ["plan", "recall", "search"].map((id) => entry(id)),
  }),
};

it("reads catalog as tools.fromCatalog of the locked entry", () => {
  const tree = projectWith({ ...lock, "agents/a.yaml": "model: auto\ntools: { catalog: [search] }\n" });
  const expected = [qoder.tools.fromCatalog(entry("search"))];
  expect(argsIn(tree, "staging")["agents/a"].tools).toEqual(expected);
  expect(qoder.loadAgent(`${tree}/agents/a.yaml`).tools).toEqual(expected);
});

it.for([
  ["[plan, serch]", lock, 'a.yaml:3: tools.catalog[1] is not in qoder.lock.json. Did you mean "search"?'],
  ["[search]", {}, "a.yaml:3: tools.catalog[0] is not in qoder.lock.json. Run `pulumi-qoder catalog --update`."],
  ["search", lock, "a.yaml:3: tools.catalog needs a list of ids"],
  ["[plan, plan]", lock, "a.yaml:3: tools.catalog[1] is the name of another custom tool"],
] as const)("refuses catalog: %s, in every reader", async ([value, files, message]) => {
  const tree = projectWith({ ...files, "agents/a.yaml": `model: auto\ntools:\n  catalog: ${value}\n` });
  expect(() => loadTree(tree, "staging", {})).toThrow(message);
  expect(() => qoder.loadAgent(`${tree}/agents/a.yaml`)).toThrow(message);
  await expect(validatePaths([tree], () => {})).rejects.toThrow(message);
});

it("keeps catalog in a pull, except for an entry that the console removed or edited", async () => {
  const tree = projectWith({ ...lock, "agents/a.yaml": "model: auto\ntools:\n  catalog: [plan, recall, search]\n" });
  const { cloud, lifecycle, pull, plan } = await deploy(tree, "production");
  const [, recall, search] = cloud.agent(lifecycle.id("a")).tools;
  cloud.editAgent(lifecycle.id("a"), { tools: [{ ...recall, description: "Edited." }, search] });
  await pull({ shared: true });
  expect(read(tree, "agents/a.yaml")).toMatch(/catalog: \[search\]\n[^]*name: recall\n\s+description: Edited\./);
  expect((await plan()).changes.flatMap(({ leaves }) => leaves)).toEqual([]);
});

it("validate refuses a misspelt grant with its line, and warns of a misspelt denial", async () => {
  const validate = (tools: string, warn = (_line: string) => {}) =>
    validatePaths(
      [
        projectWith({
          "../qoder.lock.json": lockOf("https://a.test"),
          "agents/a.yaml": agentFile("https://a.test/mcp", tools),
        }),
      ],
      warn,
    );
  await expect(validate("tools: mcp__github__get_isue")).rejects.toThrow(
    /a.yaml:3: tools names "get_isue".* Did you mean "get_issue"/,
  );
  const warnings: string[] = [];
  await validate("tools:\n  allow: [mcp__github]\n  deny: [mcp__github__delete_repo]", (line) => warnings.push(line));
  expect(warnings).toEqual([
    expect.stringMatching(/a.yaml:5: tools.deny\[0\] denies "delete_repo".*"delete_repository".*unless the live agent/),
  ]);
});

it("locks the entries of Snorbe that files use, and reports a change to one", async () => {
  const project = await projectOf({ a: "model: auto\ntools: { catalog: [search] }\n" });
  project.cloud.setCatalog([entry("plan"), entry("search")]);
  expect((await project.run("catalog --update")).code).toBe(0);
  expect(JSON.parse(project.lockText()).snorbe).toEqual([entry("search")]);

  project.cloud.setCatalog([entry("plan", "Unused."), entry("search", "Reworded.")]);
  const check = await project.run("catalog --check");
  expect([check.code, check.stdout]).toEqual([
    2,
    expect.stringContaining("1 change\n  reworded search: granted to agents/a (unasked)"),
  ]);

  project.write("qoder/agents/a.yaml", "model: auto\ntools: { catalog: [serch] }\n");
  const typo = await project.run("catalog --update");
  expect([typo.code, typo.stdout]).toEqual([
    1,
    expect.stringContaining('no entry "serch", which agents/a names. Did you mean "search"?'),
  ]);
  expect(JSON.stringify(project.cloud.requests)).not.toContain(project.cloud.token);
});

it("asks only the named stack's origin, and keeps what another stack's patch needs", async () => {
  const [production, staging] = [await startMcp(), await startMcp()];
  const patch = `stacks: { staging: { mcp_servers: [{ name: github, url: "${staging.url}" }], tools: { catalog: [plan] } } }`;
  const project = await projectOf({ a: agentFile(production.url, `tools: { others: allow }\n${patch}`) });
  for (const name of ["production", "staging"]) project.write(`Pulumi.${name}.yaml`, "");
  // This `pulumi` answers for a stack with no state and no config.
  project.write("pulumi", "#!/bin/sh\necho '{}'\n", 0o755);

  expect((await project.run("catalog --update --stack staging")).code).toBe(0);
  expect(production.requests).toEqual([]);
  staging.requests.length = 0;
  expect((await project.run("catalog --update --stack production --trust github")).code).toBe(0);
  const { servers, snorbe } = JSON.parse(project.lockText());
  expect([servers.length, snorbe.length, staging.requests]).toEqual([2, 1, []]);

  // Under `others: allow`, only a denial of the whole server closes it.
  production.tools.push({ name: "push" });
  const [{ lines }] = JSON.parse((await project.run("catalog --check -s production --format json")).stdout).lists[0]
    .closedToolsets;
  project.write("qoder/agents/a.yaml", agentFile(production.url, ["tools:", "others: allow", ...lines].join("\n  ")));
  expect((await project.run("catalog --check -s production")).stdout).toContain("new push: no agent gains it");
});
