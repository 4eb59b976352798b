import { describe, expect, it, onTestFinished } from "vitest";
import { useCloud } from "../support/cloud";
import { startRun, Subject, withPlainSecrets } from "../support/provider";
import { argumentsFor, collections } from "./support";

let cloud;
useCloud((started) => (cloud = started));
const fixedMarkers = ["Vault", "Skill", "File"];
/** No two objects of these kinds can share this argument. */
const unique = { Deployment: { name: "other" }, Memory: { path: "other.md" } };
const liveIds = (type) => cloud.list(collections[type]).map(({ id }) => id);

async function deployed(type: string, more = {}) {
  const [subject, args] = [new Subject(cloud, { type, name: "it" }), { ...argumentsFor(type, cloud), ...more }];
  await subject.up(args);
  return { subject, args };
}

describe.for(Object.keys(collections))("a %s", (type) => {
  it.for([{ stack: "prod" }, { name: "renamed" }])("is safe from a reuse of its old name (%j)", async (rename) => {
    const { subject, args } = await deployed(type);
    Object.assign(subject.options, rename);
    await subject.up(args);

    const newcomer = new Subject(cloud, { type, name: "it" });
    await newcomer.up({ ...args, ...unique[type] });
    expect(newcomer.id).not.toBe(subject.id);
    expect(newcomer.lines.join().includes(`did not take over ${subject.id}`)).toBe(fixedMarkers.includes(type));
    await newcomer.destroy();
    expect(liveIds(type)).toEqual([subject.id]);
    await subject.destroy();
    expect(liveIds(type)).toEqual([]);
  });
});

describe.for(Object.keys(collections).filter((type) => !fixedMarkers.includes(type)))(
  "a %s of another state",
  (type) => {
    it("is neither taken over nor doubled, until QODER_RECOVER says that it is this one's", async () => {
      const { subject, args } = await deployed(type);
      const second = new Subject(cloud, { type, name: "it", env: { QODER_RECOVER: "0" } });
      cloud.clearRequests();
      await expect(second.up(args)).rejects.toThrow(new RegExp(`${subject.id}.*nothing was written.*QODER_RECOVER=1`));
      expect([second.id, cloud.writes]).toEqual(["", []]);
      await second.recover(args);
      expect(liveIds(type)).toEqual([second.id]);
    });
  },
);

describe.for(fixedMarkers)("a %s beside an older one with its marker", (type) => {
  it.for([true, false])("is made once though the connection drops (it had landed: %s)", async (afterHandling) => {
    const { subject, args } = await deployed(type);
    cloud.configure({ idempotency: false });
    cloud.fault({ method: "POST", drop: true, afterHandling });
    const newcomer = new Subject(cloud, { type, name: "it" });
    await newcomer.up(args);
    expect(liveIds(type)).toEqual([newcomer.id, subject.id]);
  });
});

describe("a replacement that keeps the prior object", () => {
  /** The calls of one replacement, without the delete. Under `--replace` the engine leaves out the first two. */
  async function replace(subject: Subject, args, { targeted = false, keepsPrior = false } = {}) {
    const { run, lines, provider } = startRun(cloud);
    onTestFinished(() => run.api.close());
    const calls = provider(subject.options.type);
    const news = { ...args, __qoder: { name: "it", owner: subject.marker, ...(keepsPrior && { keepsPrior }) } };
    if (!targeted) await calls.diff(subject.id, subject.outputs, (await calls.check(subject.inputs, news)).inputs!);
    const { inputs } = await calls.check({}, news);
    const { id, outs } = await calls.create(inputs!);
    return { id, inputs, outputs: withPlainSecrets(outs), lines };
  }

  describe.for(Object.keys(collections).filter((type) => !unique[type]))("of a %s", (type) => {
    it.for([{}, { targeted: true, keepsPrior: true }])("makes a new one each time (%j)", async (how) => {
      const { subject, args } = await deployed(type);
      const ids = [subject.id];
      for (let round = 0; round < 2; round++) ids.unshift(Object.assign(subject, await replace(subject, args, how)).id);
      expect(liveIds(type)).toEqual(ids);
      expect(JSON.stringify([subject.inputs, subject.outputs])).not.toContain("keepsPrior");
      await subject.destroy();
      expect(liveIds(type)).toEqual(ids.slice(1));
    });
  });

  it("says that the prior deployment holds the name, and succeeds under another", async () => {
    const { subject, args } = await deployed("Deployment");
    for (const how of [{}, { targeted: true, keepsPrior: true }]) {
      await expect(replace(subject, args, how)).rejects.toThrow(`earlier deployment ${subject.id} still exists`);
    }
    const { id } = await replace(subject, { ...args, name: "second" }, { targeted: true, keepsPrior: true });
    expect(liveIds("Deployment")).toEqual([id, subject.id]);
  });

  it("recovers the successor that an interrupted replacement made", async () => {
    const { subject } = await deployed("Environment");
    const args = { config: { type: "self_hosted" } };
    const lost = await replace(subject, args, { keepsPrior: true });
    const { id, lines } = await replace(subject, args, { keepsPrior: true });
    expect(liveIds("Environment")).toEqual([lost.id, subject.id]);
    expect([id, lines.at(-1)]).toEqual([lost.id, expect.stringContaining("an interrupted run left")]);
  });
});
