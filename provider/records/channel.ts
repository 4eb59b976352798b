// The command can reach the provider process only through the engine's environment, so the two share a private folder.
// Records are redacted, but someone may have pasted a secret into a plain field, and the provider also passes on its
// credential. All that they exchange is therefore encrypted with a key that exists only in the memory of this run's processes.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { AccountObjects, Entry, GateRequest } from "./types";

/** Its value is `<key>:<folder>`. */
const VARIABLE = "PULUMI_QODER_RECORDS";
const [REQUEST, RECORDS] = ["request", "records"];
const CIPHER = "aes-256-gcm";
const LOOPBACK = "127.0.0.1";

/** What the request file holds. `port` is where the command gives out the objects that it reads. */
interface Opening {
  request: GateRequest;
  port?: number;
}

function encrypt(key: Buffer, value: unknown): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv(CIPHER, key, nonce);
  const body = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64");
}

function decrypt(key: Buffer, encrypted: string): unknown {
  const bytes = Buffer.from(encrypted, "base64");
  const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, 12)).setAuthTag(bytes.subarray(12, 28));
  return JSON.parse(Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString());
}

/**
 * The objects are ready only once the engine runs. They go over a socket, since a provider that waited for a file would
 * wait for ever if the command died.
 */
async function serve(key: Buffer, readObjects: () => Promise<AccountObjects[]>): Promise<Server> {
  const server = createServer((socket) => {
    socket.on("error", () => {}).unref();
    readObjects()
      .then((objects) => socket.end(encrypt(key, objects)))
      .catch(() => socket.destroy());
  });
  await once(server.listen(0, LOOPBACK), "listening");
  return server;
}

/** Calls `run` with the variables to give the engine, and returns what the provider wrote. It removes the folder. */
export async function exchange(
  request: GateRequest,
  run: (variables: Record<string, string>) => Promise<void>,
  readObjects?: () => Promise<AccountObjects[]>,
): Promise<Entry[]> {
  const [key, folder] = [randomBytes(32), mkdtempSync(join(tmpdir(), "pulumi-qoder-records-"))];
  let server: Server | undefined;
  try {
    server = readObjects && (await serve(key, readObjects));
    const opening: Opening = { request, port: (server?.address() as AddressInfo | undefined)?.port };
    writeFileSync(join(folder, REQUEST), encrypt(key, opening), { mode: 0o600 });
    writeFileSync(join(folder, RECORDS), "", { mode: 0o600 });
    await run({ [VARIABLE]: `${key.toString("hex")}:${folder}` });
    // A provider that was killed may have left its last line without an end.
    const lines = readFileSync(join(folder, RECORDS), "utf8").split("\n").slice(0, -1);
    return lines.map((line) => decrypt(key, line) as Entry);
  } finally {
    server?.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

export interface Channel {
  request: GateRequest;
  send: (entry: Entry) => void;
  /** Waits for the objects that the command reads during a plan. */
  receiveObjects?: () => Promise<AccountObjects[]>;
}

/** Opens the provider's end. There is none under plain `pulumi`. */
export function openChannel(env: Record<string, string | undefined>): Channel | undefined {
  const [, hex, folder] = /^(\w+):(.+)$/s.exec(env[VARIABLE] ?? "") ?? [];
  if (!hex || !folder) return undefined;
  const key = Buffer.from(hex, "hex");
  const { request, port } = decrypt(key, readFileSync(join(folder, REQUEST), "utf8")) as Opening;
  const records = openSync(join(folder, RECORDS), "a");
  return {
    request,
    ...(port && { receiveObjects: async () => decrypt(key, await text(connect(port, LOOPBACK))) as AccountObjects[] }),
    // Each account has a provider process of its own. One append for each line keeps their lines apart.
    send: (entry) => appendFileSync(records, `${encrypt(key, entry)}\n`),
  };
}
