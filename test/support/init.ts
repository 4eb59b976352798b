import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect } from "vitest";
import { listTemplates } from "../../provider/cli/init/repository";
import { startEmulator } from "../../provider/emulator";
import { type Env, run, start } from "./process";

/** The text of every file in a folder, by path, except the installed packages. */
export const contentsOf = (folder: string, below = ""): Record<string, string> =>
  Object.assign(
    {},
    ...readdirSync(join(folder, below))
      .filter((name) => name !== "node_modules")
      .map((name) => join(below, name))
      .map((path) =>
        statSync(join(folder, path)).isFile()
          ? { [path]: readFileSync(join(folder, path), "utf8") }
          : contentsOf(folder, path),
      ),
  );

/** The commands that `init` printed, as they must be run with no terminal. */
export const printedCommands = (stdout: string): string[] =>
  [...stdout.matchAll(/^ {2}((?:pulumi|node_modules\S+) .*)$/gm)].map(([, line]) =>
    line!.replace(" apply", " apply --yes"),
  );

export async function freePort(): Promise<string> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as any;
  await once(server.close(), "close");
  return String(port);
}

/** Runs `init` and every command that it prints, in a folder that has only the package, and then `init` again. */
export async function followInit(cwd: string, inherited: Env) {
  await using account = await startEmulator();
  const env = { ...inherited, ...account.env };
  const shell = (line: string, more = {}) => run("sh", ["-c", line], { cwd, env: { ...env, ...more } });
  const init = () => shell("node_modules/.bin/pulumi-qoder init");
  const reviewer = { name: "reviewer", tools: [{ enabled_tools: ["Grep", "Read"] }] };

  const { stdout } = await init();
  expect(Object.keys(contentsOf(cwd))).toEqual(expect.arrayContaining([...listTemplates().keys()]));
  const port = await freePort();
  const [createStack, apply, serve, ...trial] = printedCommands(stdout.replaceAll("8787", port));

  const emulator = start("sh", ["-c", `exec ${serve}`], { cwd, env });
  try {
    for (const line of trial) await shell(line);
    const headers = { authorization: "Bearer pt-emulator" };
    const reply = await fetch(`http://127.0.0.1:${port}/api/v1/cloud/agents`, { headers });
    expect(await reply.json()).toMatchObject({ data: [reviewer] });
    expect(account.requests).toEqual([]);
  } finally {
    await emulator.kill();
  }

  await shell(createStack!);
  const { stderr } = await shell(apply!, { QODER_DEBUG: "1" });
  expect(account.agents()).toMatchObject([reviewer]);
  // The provider's process sends the write.
  expect(stderr).toMatch(/^qoder-debug: POST \/api\/v1\/cloud\/agents 20\d \d+ms request_id=[\w-]{36} retry=0$/m);
  expect(stderr.match(/^qoder-debug: /gm)).toHaveLength(account.requests.length);
  expect(stderr).not.toContain(account.token);

  for (const file of ["README.md", "index.mjs", "qoder/agents/reviewer.md"]) appendFileSync(join(cwd, file), "\n");
  const before = contentsOf(cwd);
  expect((await init()).stdout).not.toContain("wrote");
  expect(contentsOf(cwd)).toEqual(before);
}
