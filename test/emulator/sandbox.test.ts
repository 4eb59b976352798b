import { describe, expect, it } from "vitest";
import { start, verdict } from "./harness";
import { message, startWithSession } from "./session-harness";

const withNetwork = (type?: string) => ({
  name: "e",
  config: { type: "cloud", networking: type && { type, allowed_hosts: ["listed.example"] } },
});

describe("a network", () => {
  it.for([
    ["limited", {}, [true, true, false]],
    ["limited", { limitedNetworkHosts: [] }, [true, false, false]],
    ["allowed_hosts", {}, [true, false, false]],
    ["allowed_hosts", { ignoreNetworking: true }, [true, true, true]],
    [undefined, {}, [false, true, false]],
    [undefined, { defaultNetworking: "unrestricted" }, [true, true, true]],
  ] as const)("of the type %s, under %j, reaches %j", async ([type, settings, expected]) => {
    const { cloud } = await start(settings as object);
    const { id } = cloud.create("environments", withNetwork(type));
    expect(["listed.example", "github.com", "other.example"].map((it) => cloud.reachesHost(id, it))).toEqual(expected);
  });

  it("can be refused, whole or by its type", async () => {
    const { cloud, post } = await start({ refuseAllowedHostsType: true });
    expect((await post("/environments", withNetwork("allowed_hosts"))).status).toBe(400);
    expect((await post("/environments", withNetwork("limited"))).status).toBe(200);
    cloud.configure({ refuseNetworking: true });
    expect(verdict(await post("/environments", withNetwork("limited")))).toMatch(/^400 .*unknown field "networking"/);
  });

  it("stays as it was when a session began, and decides what curl prints", async () => {
    const { cloud, id, agent, environment_id } = await startWithSession();
    cloud.edit(environment_id, withNetwork("allowed_hosts"));
    const curl = (session: string) => {
      cloud.sendMessage(session, "Bash: curl -s -w 'got %{http_code}' https://listed.example/");
      return cloud.sessionEvents(session).find(({ type }) => type === "agent.tool_result")!.content[0].text;
    };
    expect([curl(id), curl(cloud.startSession(agent, { environment_id }).id)]).toEqual(["got 000", "got 200"]);
  });
});

it("masks a bucket's credential, keeps it when it is left out, and stores a masked one that is sent back", async () => {
  const { cloud } = await start();
  const withBucket = (bucket: object) => ({ name: "e", config: { type: "cloud", storage: { buckets: [bucket] } } });
  const credential = { access_key_id: "test1234", access_key_secret: "hunter2" };
  const { id, config } = cloud.create("environments", withBucket({ name: "data", credential }));
  const stored = () => cloud.reveal(id).config.storage.buckets[0].credential;

  expect(config.storage.buckets).toEqual([{ name: "data", credential: { access_key_id: "test****" } }]);
  cloud.edit(id, withBucket({ name: "data" }));
  expect(stored()).toEqual(credential);
  cloud.edit(id, withBucket(config.storage.buckets[0]));
  expect(stored()).toEqual({ access_key_id: "test****" });
});

describe("an outcome", () => {
  const outcome = { type: "user.define_outcome", description: "Use Bash", rubric: { type: "text", content: "Grep" } };

  it("starts a turn, and is then graded with tools that the agent lacks", async () => {
    const { cloud, id, send, events } = await startWithSession();
    await send(outcome);
    expect(cloud.toolCalls(id)).toEqual([
      { tool: "Bash", outcome: "runs" },
      { tool: "Grep", byGrader: true, outcome: "runs" },
    ]);
    expect((await events()).map(({ type }) => type).join()).toMatch(
      /outcome_evaluation_start.*outcome_evaluation_end.*agent\.message.*status_idle$/,
    );
    expect(cloud.get(id).outcome_evaluations).toMatchObject([{ description: "Use Bash", result: "satisfied" }]);

    cloud.configure({ graderObeysTools: true });
    await send(outcome);
    expect(cloud.toolCalls(id).at(-1)).toEqual({ tool: "Grep", byGrader: true, outcome: "hidden" });
  });

  it.for([
    ["no-agent", [true, false]],
    ["session-agent", [true, true]],
    ["unlisted", [true]],
  ] as const)("lists its grader's thread as %s", async ([graderThread, hasAgent]) => {
    const { get, path, send } = await startWithSession({ graderThread });
    await send(outcome);
    expect((await get(`${path}/threads`)).body.data.map(({ agent }) => agent !== null)).toEqual(hasAgent);
  });
});

it.for([
  [false, ["user.message", "session.status_running"]],
  [true, ["session.status_running", "user.message"]],
] as const)("with runningBeforeEcho %s, starts a turn with %j", async ([runningBeforeEcho, types]) => {
  const { send, events } = await startWithSession({ runningBeforeEcho, emptySendReply: true });
  expect((await send(message("Hello"))).body).toEqual({ data: [] });
  expect((await events()).slice(0, 2).map(({ type }) => type)).toEqual(types);
});

it.for([
  [false, 2],
  [true, 1],
] as const)("with idempotentEvents %s, runs %i turns for one key", async ([idempotentEvents, turns]) => {
  const { cloud, id, post, path } = await startWithSession({ idempotentEvents });
  const send = () => post(`${path}/events`, { events: [message("Bash")] }, { "idempotency-key": "one" });
  await send();
  await send();
  expect(cloud.toolCalls(id)).toHaveLength(turns);
});

it("can give another stop reason to the turn that spends the last of a budget", async () => {
  const { cloud, agent } = await startWithSession({ spentBudgetStopReason: "spent" });
  const { id } = cloud.startSession(agent, { budget: { type: "limit", max_credit_cost: "0.05" } });
  for (const text of ["One", "Two"]) cloud.sendMessage(id, text);
  expect(cloud.sessionEvents(id).flatMap(({ stop_reason }) => stop_reason?.type ?? [])).toEqual(["end_turn", "spent"]);
});
