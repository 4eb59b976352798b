// The rows for an account with ten sessions for each agent: `audit` and `revoke`, which need no stack, and `status`.
import { startSide } from "./side.mjs";
import { printHeading, printRow } from "./table.mjs";

/** The floor: the sessions' pages, one after another. */
async function readSessionPages({ env }) {
  const headers = { authorization: `Bearer ${env.QODER_ACCESS_TOKEN}` };
  const started = performance.now();
  for (let query = ""; query !== undefined;) {
    const page = await (await fetch(`${env.QODER_BASE_URL}/sessions?limit=100${query}`, { headers })).json();
    query = page.has_more ? `&page=${page.next_page}` : undefined;
  }
  return { seconds: (performance.now() - started) / 1000 };
}

export async function measureAccount(agents, runs, cloud, root) {
  const side = await startSide(root, "ours", 0, cloud);
  printHeading(`${agents} agents with ${agents * 10} sessions`);
  const samples = { floor: [], audit: [], revoke: [] };
  for (let run = 0; run < runs; run++) {
    const targets = (await cloud.seed(agents)).slice(0, 100).map((id) => `--agent ${id}`);
    samples.floor.push(await readSessionPages(cloud));
    // The parent folder holds no Pulumi project, so the environment gives the settings.
    samples.audit.push(await side.run("pulumi-qoder audit --cwd .."));
    samples.revoke.push(await side.run(`pulumi-qoder revoke Bash ${targets.join(" ")} --yes --cwd ..`));
  }
  printRow("`audit`", samples.audit, samples.floor);
  printRow("`revoke` from 100 agents and their sessions", samples.revoke, samples.floor);
}

export async function measureStatus(agents, runs, cloud, root) {
  const side = await startSide(root, "ours", agents, cloud);
  printHeading(`A stack of ${agents} agents with ${agents * 10} sessions`);
  await cloud.reset();
  await side.empty();
  await side.run("pulumi-qoder apply --yes --skip-checkpoints --parallel 64");
  await cloud.startSessions();
  const samples = { floor: [], status: [] };
  for (let run = 0; run < runs; run++) {
    samples.floor.push(await readSessionPages(cloud));
    samples.status.push(await side.run("pulumi-qoder status"));
  }
  printRow("`status`", samples.status, samples.floor);
}
