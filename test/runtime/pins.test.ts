import { describe, expect, it, onTestFinished } from "vitest";
import { UNKNOWN } from "../../provider/core/json";
import { deployment } from "../../provider/kinds/deployment";
import { withCaughtUpPins } from "../../provider/runtime/pins";
import { FOLLOWS } from "../../provider/state/hidden-input";
import { decodeInputs } from "../../provider/state/record";
import { roster } from "../revoke/support";
import { useCloud, wireTools } from "../support/cloud";
import { startRun, Subject, withPlainSecrets } from "../support/provider";
import { argumentsFor } from "./support";

let cloud;
useCloud((started) => (cloud = started));

const following = ({ id, outputs }: Subject, version = outputs.version) => ({ id, version, [FOLLOWS]: true });

/** A deployment that follows a coordinator, which follows a member. Each agent has only Read. */
async function team() {
  const [member, lead] = ["member", "lead"].map((name) => new Subject(cloud, { name })) as [Subject, Subject];
  const nightly = new Subject(cloud, { type: "Deployment", name: "nightly" });
  const memberArgs = { model: "auto", tools: [{ type: "agent_toolset_20260401", enabledTools: ["Read"] }] };
  await member.up(memberArgs);
  const agents = [{ type: "agent", ...following(member) }];
  const leadArgs = { ...memberArgs, multiagent: { type: "coordinator", agents } };
  await lead.up(leadArgs);
  const nightlyArgs = { ...argumentsFor("Deployment", cloud), agent: following(lead) };
  await nightly.up(nightlyArgs);
  return { member, lead, nightly, memberArgs, leadArgs, nightlyArgs };
}

/** Makes the calls of several resources in one run of the provider, as one `pulumi up` does. */
function oneRun() {
  const { run, provider, lines } = startRun(cloud);
  onTestFinished(() => run.api.close());
  const preview = async ({ id, inputs: olds, outputs, options, marker }: Subject, args) => {
    const calls = provider(options.type);
    const checked = await calls.check(olds, { ...args, __qoder: { name: options.name, owner: marker } });
    const inputs = withPlainSecrets(checked.inputs);
    return { inputs, changed: (await calls.diff(id, outputs, inputs)).changes !== false };
  };
  const up = async (subject: Subject, args) => {
    const { inputs, changed } = await preview(subject, args);
    if (!changed) return;
    const { outs } = await provider(subject.options.type).update(subject.id, subject.outputs, inputs);
    Object.assign(subject, { inputs, outputs: withPlainSecrets(outs) });
  };
  return { run, lines, preview, up };
}

describe("a deployment that follows a coordinator whose prompt is updated", () => {
  async function afterConsoleEdit(edit: (member: string) => object) {
    const { member, lead, nightly, memberArgs, leadArgs, nightlyArgs } = await team();
    cloud.editAgent(lead.id, edit(member.id));
    const { up, lines } = oneRun();
    await up(member, memberArgs);
    await up(lead, { ...leadArgs, system: "New." });
    await up(nightly, { ...nightlyArgs, agent: following(lead) });
    expect(cloud.agent(lead.id)).toMatchObject({ system: "New.", version: 3 });
    return { pinned: cloud.get(nightly.id).agent.version, warnings: lines.filter((it) => it.includes("nightly: its")) };
  }
  const memberWith = (id: string, fields: object) => (cloud.editAgent(id, fields), roster([id, 2]));

  it.for<[string, string, (member: string) => object]>([
    ["a tool", "Bash (runs unasked)", () => ({ tools: wireTools("Read", "Bash") })],
    ["a member's latest version", "every later version of member", (id) => ({ multiagent: roster([id, "latest"]) })],
    [
      "a wider version of a member",
      "Bash (runs unasked)",
      (id) => ({ multiagent: memberWith(id, { tools: wireTools("Read", "Bash") }) }),
    ],
    [
      "another member",
      "roster member agent_",
      (id) => ({ multiagent: roster([id, 1], [cloud.createAgent({ name: "new", model: "auto" }).id, 1]) }),
    ],
  ])("keeps its pin if the console gave the coordinator %s", async ([, gain, edit]) => {
    expect(await afterConsoleEdit(edit)).toEqual({ pinned: 1, warnings: [expect.stringContaining(`grants ${gain}`)] });
  });

  it.for<[string, (member: string) => object]>([
    ["a description", () => ({ description: "Leads." })],
    ["a version of a member that grants no more", (id) => ({ multiagent: memberWith(id, { system: "Other." }) })],
  ])("moves its pin if the console gave the coordinator %s", async ([, edit]) => {
    expect(await afterConsoleEdit(edit)).toEqual({ pinned: 3, warnings: [] });
  });
});

describe("a following pin whose version the engine does not know", () => {
  it("keeps its version if the update changes only Pulumi's record of the agent", async () => {
    const { lead, nightly, leadArgs, nightlyArgs } = await team();
    const { preview } = oneRun();
    expect(await preview(lead, { ...leadArgs, onConflict: "fail" })).toMatchObject({ changed: true });
    expect(await preview(nightly, { ...nightlyArgs, agent: following(lead, UNKNOWN) })).toMatchObject({
      inputs: { agent: { version: 1 } },
      changed: false,
    });
  });

  it("stays unknown if the agent is written", async () => {
    const { lead, nightly, leadArgs, nightlyArgs } = await team();
    const { preview } = oneRun();
    await preview(lead, { ...leadArgs, system: "New." });
    expect(await preview(nightly, { ...nightlyArgs, agent: following(lead, UNKNOWN) })).toMatchObject({
      inputs: { agent: { version: UNKNOWN } },
      changed: true,
    });
  });
});

it.for([
  ["the present version of an agent that the program follows is taken as applied", 3, true, 3],
  ["an earlier version stays an outside edit", 2, true, 1],
  ["latest stays an outside edit", "latest", true, 1],
  ["the present version stays an outside edit if the program states a version", 3, false, 1],
] as const)("a pin that was moved to %s", async ([, moved, follows, expected]) => {
  const { lead, nightly, leadArgs } = await team();
  for (const description of ["Two.", "Three."]) cloud.editAgent(lead.id, { description });
  await lead.refresh();
  const { run, preview } = oneRun();
  await preview(lead, leadArgs);

  const applied = decodeInputs(deployment, nightly.inputs);
  const desired = { ...applied, header: { ...applied.header, follows: follows ? [lead.id] : [] } };
  const live = { ...applied.spec, paused: true, agent: { id: lead.id, version: moved } };
  expect(withCaughtUpPins({ kind: deployment, run, name: "nightly" }, applied.spec, desired, live)).toEqual({
    ...applied.spec,
    agent: { ...(applied.spec.agent as object), version: expected },
  });
});
