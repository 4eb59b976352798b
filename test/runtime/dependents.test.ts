import { expect, it, onTestFinished } from "vitest";
import { say } from "../kinds/table";
import { useCloud } from "../support/cloud";
import { startRun, Subject } from "../support/provider";
import { argumentsFor } from "./support";

let cloud;
useCloud((started) => (cloud = started));

async function deployed(type: string, name = "it", args: object = argumentsFor(type, cloud)) {
  const subject = new Subject(cloud, { type, name });
  await subject.up(args);
  return subject;
}

const deploymentByHand = (name: string, more: object) =>
  cloud.create("deployments", {
    name,
    agent: cloud.createAgent({ name: "other", model: "auto" }).id,
    environment_id: cloud.create("environments", { name: "other" }).id,
    initial_events: say("Go"),
    ...more,
  });

function oneRun() {
  const started = startRun(cloud);
  onTestFinished(() => started.run.api.close());
  const end = ({ id, outputs, options }: Subject) => started.provider(options.type).delete(id, outputs);
  return { ...started, end };
}

const outcome = (file_id) => ({ type: "user.define_outcome", description: "Do", rubric: { type: "file", file_id } });

it.for<[string, (id: string) => object]>([
  ["Agent", (agent) => ({ agent })],
  ["Environment", (environment_id) => ({ environment_id })],
  ["Vault", (id) => ({ vault_ids: [id] })],
  ["MemoryStore", (memory_store_id) => ({ resources: [{ type: "memory_store", memory_store_id }] })],
  ["File", (file_id) => ({ resources: [{ type: "file", file_id }] })],
  ["File", (id) => ({ initial_events: [outcome(id)] })],
])("names the live deployment that uses a removed %s", async ([type, naming]) => {
  const subject = await deployed(type);
  const { id } = subject;
  const user = deploymentByHand("nightly", naming(id));
  cloud.archive(deploymentByHand("archived", naming(id)).id);
  deploymentByHand("unrelated", {});
  if (type === "File") subject.options.env = { QODER_FORCE_DESTROY: id };
  await subject.destroy();
  expect(subject.lines.filter((line) => line.startsWith("warning"))).toEqual([
    `warning: it: removed ${id}, which is still named by the deployment "nightly" (${user.id}). Update or archive it, since new sessions may fail.`,
  ]);
});

it.for<[string, (id: string) => object]>([
  ["Skill", (skill_id) => ({ skills: [{ type: "custom", skill_id }] })],
  [
    "Agent",
    (id) => ({
      tools: [{ type: "agent_toolset_20260401" }],
      multiagent: { type: "coordinator", agents: [{ type: "agent", id }] },
    }),
  ],
])("names the live agent that uses a removed %s", async ([type, naming]) => {
  const subject = await deployed(type);
  const user = cloud.createAgent({ name: "lead", model: "auto", ...naming(subject.id) });
  if (type === "Skill") subject.options.env = { QODER_FORCE_DESTROY: subject.id };
  await subject.destroy();
  expect(subject.lines).toEqual([expect.stringContaining(`named by the agent "lead" (${user.id})`)]);
});

it("lists deployments once, and is silent about those that the run has removed or moved", async () => {
  const [early, box] = [await deployed("Environment", "early"), await deployed("Environment", "box")];
  const elsewhere = argumentsFor("Deployment", cloud);
  const inBox = { ...elsewhere, environmentId: box.id };
  const [ended, moved, stays] = await Promise.all(["a", "b", "c"].map((name) => deployed("Deployment", name, inBox)));
  const { end, provider, lines } = oneRun();
  cloud.clearRequests();

  await end(early);
  await end(ended!);
  const calls = provider("Deployment");
  const { inputs } = await calls.check(moved!.inputs, { ...elsewhere, __qoder: moved!.inputs.__qoder });
  await calls.diff(moved!.id, moved!.outputs, inputs!);
  await calls.update(moved!.id, moved!.outputs, inputs!);
  await end(box);

  expect(lines.filter((line) => line.startsWith("warning"))).toEqual([
    expect.stringContaining(`named by the deployment ${stays!.id} of this stack.`),
  ]);
  expect(cloud.requests.filter(({ path }) => path === "/deployments")).toHaveLength(1);
});

it("keeps a replaced skill while an agent of the stack still names it", async () => {
  const skill = await deployed("Skill");
  const agent = await deployed("Agent", "user", { model: "auto", skills: [{ type: "custom", skillId: skill.id }] });
  const { end, provider } = oneRun();
  const { inputs } = await provider("Skill").check(
    {},
    { ...argumentsFor("Skill", cloud), __qoder: skill.inputs.__qoder },
  );
  const { id } = await provider("Skill").create(inputs!);

  await expect(end(skill)).rejects.toThrow(new RegExp(`replaced by ${id}, but is kept.*${agent.id}.*pulumi up`));
  expect(cloud.list("skills")).toHaveLength(2);
});

it("names ten dependents and counts the rest", async () => {
  const subject = await deployed("Vault");
  for (let i = 0; i < 12; i++) deploymentByHand(`d${i}`, { vault_ids: [subject.id] });
  await subject.destroy();
  expect(subject.lines.at(-1)).toMatch(
    /by (the deployment "d\d+" \(dep_\w+\),? ){10}and 2 more\. Update or archive them/,
  );
});

it("ends objects though deployments cannot be listed, and says so once", async () => {
  const subjects = [await deployed("Environment", "a"), await deployed("Environment", "b")];
  cloud.fault({ path: "/deployments", status: 403, times: Infinity });
  const { end, lines } = oneRun();
  await Promise.all(subjects.map(end));
  expect(cloud.list("environments")).toEqual([]);
  expect(lines).toEqual([expect.stringContaining("could not check whether any deployment")]);
});
