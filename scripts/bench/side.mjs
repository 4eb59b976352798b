// One side of the comparison ("ours", "floor" or "systems"): a project in a temporary folder, and timed commands in it.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { linkPackages, sandboxEnv } from "../sandbox.mjs";
import { checkout } from "../system.mjs";

export async function startSide(root, side, size, cloud) {
  const [cwd, probes] = [join(root, "project"), join(root, "probes")];
  cpSync(join(checkout, "scripts/bench/project"), cwd, { recursive: true });
  const main = side === "systems" ? "systems.js" : "index.js";
  writeFileSync(
    join(cwd, "Pulumi.yaml"),
    `name: bench\nmain: ${main}\nruntime:\n  name: nodejs\n  options:\n    typescript: false\n`,
  );
  writeFileSync(join(cwd, "package.json"), "{}");
  linkPackages(root);
  const env = {
    ...(await sandboxEnv(root)),
    ...cloud.env,
    NODE_OPTIONS: `--require ${JSON.stringify(join(cwd, "probe.js"))}`,
    BENCH_PROBES: probes,
    BENCH_SIDE: side,
    BENCH_SIZE: String(size),
    BENCH_REVISION: "0",
  };

  /** Runs `NAME=value ... program arguments`, which must exit with 0. */
  async function run(line) {
    const words = line.split(" ");
    const variables = words
      .splice(
        0,
        words.findIndex((word) => !word.includes("=")),
      )
      .map((word) => word.split("="));
    if (words[0] === "pulumi-qoder") words.splice(0, 1, process.execPath, join(checkout, "dist/cli/main.js"));
    rmSync(probes, { recursive: true, force: true });
    mkdirSync(probes);
    await cloud.takeRequests();

    const started = performance.now();
    const options = { cwd, env: { ...env, ...Object.fromEntries(variables) }, maxBuffer: 2 ** 28 };
    await promisify(execFile)(words[0], words.slice(1), options).catch((error) => {
      throw new Error(`\`${line}\` failed:\n${error.stdout?.slice(-2000)}${error.stderr}`);
    });
    const seconds = (performance.now() - started) / 1000;
    const usage = readdirSync(probes).map((pid) => readFileSync(join(probes, pid), "utf8").split(" ").map(Number));
    return {
      seconds,
      requests: await cloud.takeRequests(),
      mebibytes: Math.max(0, ...usage.map(([memory]) => memory)),
      cpuSeconds: usage.reduce((sum, [, cpu = 0]) => sum + cpu, 0),
    };
  }

  return {
    run,
    async empty() {
      rmSync(join(root, "state/.pulumi"), { recursive: true, force: true });
      await run("pulumi stack init dev");
    },
    changeOneAgent() {
      env.BENCH_REVISION = String(Number(env.BENCH_REVISION) + 1);
    },
    stateBytes: () => statSync(join(root, "state/.pulumi/stacks/bench/dev.json")).size,
  };
}
