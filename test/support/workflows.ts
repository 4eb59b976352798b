// Runs the shell steps of generated workflows, with the real `gh` and a GitHub of our own on a socket.
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { ensureProgram } from "../../scripts/programs.mjs";
import { type Env, start } from "./process";

export const readWorkflow = (top: string, file: string) =>
  parse(readFileSync(join(top, ".github/workflows", file), "utf8"));

/** The expressions that the workflows use read the same in JavaScript. */
export function evaluate(expression: string, contexts: object): any {
  const all = { cancelled: () => false, format: (form, value) => form.replace("{0}", value), ...contexts };
  return new Function(...Object.keys(all), `return ${expression.replace(/^\$\{\{|\}\}$/g, "")}`)(...Object.values(all));
}

export const fillIn = (value: unknown, contexts: object): string =>
  String(value).replace(/\$\{\{(.*?)\}\}/g, (_all, expression) => evaluate(expression, contexts) ?? "");

export async function startGitHub(top: string, inherited: Env = { PATH: process.env.PATH }) {
  const home = mkdtempSync(join(tmpdir(), "github-"));
  const state = {
    comments: [] as { id: number; user: { login: string }; body: string }[],
    approved: [] as string[],
    runs: [] as { id: number; run_number: number; status: string }[],
    requests: [] as string[],
    isDown: false,
    onRequest: (_route: string) => {},
  };
  function answer(route: string, body: any) {
    const id = Number(/(\d+)(\/cancel)?$/.exec(route)?.[1]);
    if (route === "GET issues/7/comments") return state.comments;
    if (route === "POST issues/7/comments")
      return state.comments.push({ id: state.comments.length + 1, user: { login: "github-actions[bot]" }, ...body });
    if (/^PATCH issues\/comments\/\d+$/.test(route)) return Object.assign(state.comments[id - 1]!, body);
    if (route === "GET actions/runs/500/approvals")
      return state.approved.map((name) => ({ state: "approved", environments: [{ name }] }));
    if (/^GET actions\/workflows\/[\w-]*deploy.yml\/runs$/.test(route)) return { workflow_runs: state.runs };
    if (/^POST actions\/runs\/\d+\/cancel$/.test(route))
      return Object.assign(
        state.runs.find((run) => run.id === id)!,
        { status: "completed" },
      );
  }
  const server = createServer(async (request, response) => {
    const route = `${request.method} ${request.url!.replace(/^\/repos\/acme\/app\/|\?.*/g, "")}`;
    state.requests.push(route);
    state.onRequest(route);
    const reply = state.isDown ? undefined : answer(route, JSON.parse((await text(request)) || "{}"));
    response.writeHead(reply ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(reply ?? {}));
  });
  await once(server.listen(join(home, "socket")), "listening");
  writeFileSync(join(home, "config.yml"), `version: 1\nhttp_unix_socket: ${join(home, "socket")}\n`);
  onTestFinished(() => {
    server.close();
    rmSync(home, { recursive: true });
  });
  const machine = {
    ...inherited,
    PATH: ensureProgram("gh") + delimiter + inherited.PATH,
    ...{ QODER_ACCESS_TOKEN: undefined, GH_CONFIG_DIR: home, XDG_STATE_HOME: home, GH_TELEMETRY: "false" },
    ...{ GITHUB_SERVER_URL: "https://github.example", GITHUB_REPOSITORY: "acme/app" },
    ...{ GITHUB_RUN_ID: "500", GITHUB_RUN_NUMBER: "5" },
    ...{ GITHUB_OUTPUT: join(home, "output"), GITHUB_STEP_SUMMARY: join(home, "summary") },
  };

  /** Runs a job's shell steps, or only those named. Its temporary folder is new, unless it `downloads` another job's. */
  async function runJob(file: string, job: string, { only, downloads, isPrivate = true, ...given }: any = {}) {
    const { jobs, defaults } = readWorkflow(top, file);
    const temp = downloads?.temp ?? mkdtempSync(join(home, "temp-"));
    const event = { pull_request: { number: 7 }, repository: { private: isPrivate } };
    const contexts = { github: { token: "ghs-test", event }, runner: { temp }, secrets: {}, ...given };
    for (const name of ["output", "summary"]) writeFileSync(join(home, name), "");
    let [code, log] = [0 as number | null, ""];
    for (const step of jobs[job].steps) {
      const runs = (code === 0 || step.if?.includes("cancelled()")) && evaluate(step.if ?? "true", contexts);
      if (!step.run || !runs || (only && !only.includes(step.name))) continue;
      const own = Object.entries(step.env ?? {}).map(([key, value]) => [key, fillIn(value, contexts)]);
      const result = await start("bash", ["-e", "-c", `sleep() { :; }\n${step.run}`], {
        cwd: resolve(top, fillIn(step["working-directory"] ?? defaults?.run["working-directory"] ?? "", contexts)),
        env: { ...machine, RUNNER_TEMP: temp, ...Object.fromEntries(own) },
      }).done;
      code ||= result.code;
      log += result.output;
    }
    const read = (name: string) => readFileSync(join(home, name), "utf8");
    const outputs = Object.fromEntries([...read("output").matchAll(/^(\w+)=(.*)$/gm)].map((match) => match.slice(1)));
    return { code, log, temp, outputs, summary: read("summary") };
  }
  return Object.assign(state, { runJob });
}
