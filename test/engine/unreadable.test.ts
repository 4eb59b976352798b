import { expect, it } from "vitest";
import { startEmulator } from "../../provider/emulator";
import { startStack } from "../support/stack";

const html = { body: "<html><h1>Sorry</h1></html>", headers: { "content-type": "text/html" } };

it("keeps the state when the service cannot be read, and goes on with a rotated token", async () => {
  await using stack = await startStack({ env: { QODER_TIMEOUT_SECONDS: "0.5" } });
  const { cloud } = stack;
  const troubles = {
    expired: [{ status: 401 }, "401"],
    forbidden: [{ status: 403 }, "403"],
    lost: [{ status: 404, ...html }, "404"],
    captive: [{ status: 200, ...html }, "qoder:baseUrl"],
    silent: [{ hang: true }, "qoder:timeoutSeconds"],
  } as const;
  const names = Object.keys(troubles);
  const program = `for (const name of ${JSON.stringify(names)}) exports[name] = new qoder.Agent(name, { model: "auto" }).id;`;
  const ids = (await stack.up(program, { env: { QODER_TIMEOUT_SECONDS: "30" }, settles: false })).outputs;
  const records = async () =>
    (await stack.state()).filter(({ id }) => id?.startsWith("agent_")).map(({ outputs }) => outputs);
  const before = await records();

  async function failsToRead(reasonFor: (name: string) => string, env = {}) {
    for (const command of [["refresh"], ["destroy", "--continue-on-error"]]) {
      const { code, output } = await stack.pulumi([...command, "--yes", "--skip-preview"], { env });
      expect(code).not.toBe(0);
      for (const name of names) expect(output).toMatch(new RegExp(`error: .*${name}: .*${reasonFor(name)}`));
      expect(output).not.toMatch(/^\s+at /m);
      expect(await records()).toEqual(expect.arrayContaining(before));
    }
  }
  for (const name of names) cloud.fault({ ...troubles[name][0], path: `/agents/${ids[name]}`, times: Infinity });
  await failsToRead((name) => troubles[name][1]);
  cloud.clearFaults();
  cloud.addAccount("pt-stranger");
  await failsToRead(() => "pulumi state delete", { QODER_ACCESS_TOKEN: "pt-stranger", QODER_TIMEOUT_SECONDS: "30" });

  await using elsewhere = await startEmulator();
  const moved = await stack.pulumi(["up", "--yes"], { env: { QODER_BASE_URL: elsewhere.baseUrl } });
  expect(moved.code).not.toBe(0);
  expect(moved.output).toContain("split across the two");
  expect([elsewhere.requests, cloud.agents().length]).toEqual([[], 5]);

  cloud.revokeToken(cloud.token);
  cloud.delete(ids.lost);
  const env = { QODER_ACCESS_TOKEN: "pt-rotated", QODER_TIMEOUT_SECONDS: "30" };
  await stack.refresh({ env });
  expect((await records()).flatMap(({ __state }) => __state.gone ?? [])).toEqual(["deleted"]);
  await stack.destroy({ env });
  expect(cloud.agents()).toEqual([]);
});

it("prefers a configured service-account key to a token in the environment", async () => {
  await using cloud = await startEmulator();
  cloud.addServiceAccountKey("sa-key");
  const strayAccount = cloud.addAccount("pt-stray");
  const config = { "qoder:serviceAccountKey": { secret: "sa-key" }, "qoder:authUrl": cloud.authUrl };
  await using stack = await startStack({ cloud, config, env: { QODER_ACCESS_TOKEN: "pt-stray" } });
  await stack.up(`for (const name of "abc") new qoder.Agent(name, { model: "auto" });`, { settles: false });
  expect([cloud.agents().length, strayAccount.agents().length]).toEqual([3, 0]);
  expect(cloud.requests.filter(({ path }) => path.includes("exchange"))).toHaveLength(1);
});
