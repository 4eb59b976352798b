import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureProgram } from "../../scripts/programs.mjs";
import { run } from "./process";

const NOBODY = 65534;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** A PostgreSQL server of its own on loopback. `url` is a Pulumi backend. */
export async function startPostgres() {
  const bin = ensureProgram("postgres");
  const folder = mkdtempSync(join(tmpdir(), "pulumi-qoder-postgres-"));
  // The server refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const control = (...args: string[]) => run(join(bin, "pg_ctl"), ["-D", "data", ...args], { cwd: folder, ...user });

  const port = await freePort();
  await control("initdb", "-o", "--auth=trust --username=pulumi --no-sync");
  await control("start", "-l", "log", "-o", `-h 127.0.0.1 -p ${port} -k '' -c fsync=off`);
  return {
    url: `postgres://pulumi@127.0.0.1:${port}/postgres?sslmode=disable`,
    async [Symbol.asyncDispose]() {
      await control("stop", "-m", "immediate");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
