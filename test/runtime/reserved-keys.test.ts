import { expect, it } from "vitest";
import { prepareArguments } from "../../provider/sdk/resources/inputs";
import { startCloud } from "../api/support";
import { Subject } from "../support/provider";

const RESERVED = ["__proto__", "4dabf18193072939515e22adb298388d", "__pulumiOutput", "__pulumiResource"];
const INHERITED = ["toString", "constructor", "hasOwnProperty", "valueOf", "toJSON", "then"];
const keyed = (key: string, value: unknown) => Object.fromEntries([[key, value]]);
const toolWith = (key: string) => ({
  type: "custom",
  name: "find",
  description: "Finds.",
  input_schema: { type: "object", properties: keyed(key, { type: "string" }) },
});

it.for([...RESERVED, "__proto__ (escaped)"])("refuses the key %s by name", (key) => {
  const args = { tools: [{ inputSchema: { properties: keyed(key, true) } }] };
  expect(() => prepareArguments(args)).toThrow(`tools has the key "${key}", which Pulumi cannot store`);
});

it.for(RESERVED)("records the key %s from the console escaped, and writes it back as it was", async (key) => {
  const cloud = await startCloud({ dialect: "replace" });
  const subject = new Subject(cloud);
  const meta = { ignore: ["tools"] };
  await subject.up({ model: "auto" }, meta);
  cloud.editAgent(subject.id, { tools: [toolWith(key)] });
  await subject.refresh();
  expect(Object.keys(subject.rawOutputs.tools[0].inputSchema.properties)).toEqual([`${key} (escaped)`]);

  await subject.up({ model: "auto", description: "new" }, meta);

  expect(Object.keys((cloud.agent(subject.id) as any).tools[0].input_schema.properties)).toEqual([key]);
});

it.for(INHERITED)("adds, changes, ignores and removes the metadata key %s", async (key) => {
  const cloud = await startCloud();
  const subject = new Subject(cloud);
  const live = () => Object.entries(cloud.agent(subject.id).metadata).find(([name]) => name === key)?.[1];
  const args = (value?: string) => ({ model: "auto", metadata: { a: "b", ...(value && keyed(key, value)) } });
  await subject.up(args());
  expect((await subject.preview(args("one"), { ignore: [`metadata.${key}`] })).faults).toEqual([]);
  for (const value of ["one", "two", undefined]) {
    await subject.up(args(value));
    expect(live()).toBe(value);
    expect((await subject.preview(args(value))).changed).toBe(false);
  }
});

it("adds and removes a deployment's variables with such names", async () => {
  const cloud = await startCloud();
  const agent = await new Subject(cloud).up({ model: "auto" }).then(() => ({ id: cloud.agents()[0]!.id, version: 1 }));
  const environment = new Subject(cloud, { type: "Environment", name: "box" });
  await environment.up({});
  const subject = new Subject(cloud, { type: "Deployment", name: "nightly" });
  const base = {
    agent,
    environmentId: environment.id,
    initialEvents: [{ type: "user.message", content: [{ type: "text", text: "Go." }] }],
  };
  for (const keys of [INHERITED, ["A"]]) {
    const args = { ...base, environmentVariables: Object.fromEntries(keys.map((key) => [key, "x"])) };
    expect(Object.keys((await subject.up(args)).environmentVariables).sort()).toEqual(keys.toSorted());
    expect(await subject.refresh()).toBe(false);
  }
});
