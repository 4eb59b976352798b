// The command can reach the provider process only through the engine's environment, so the two share a private folder.
// Records are redacted, but someone may have pasted a secret into a plain field, and the provider also passes on its
// credential. Both files are therefore encrypted with a key that exists only in the memory of this run's processes.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Entry, GateRequest } from "./types";

/** Its value is `<key>:<folder>`. */
const VARIABLE = "PULUMI_QODER_RECORDS";
const [REQUEST, RECORDS] = ["request", "records"];
const CIPHER = "aes-256-gcm";

function encrypt(key: Buffer, value: unknown): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv(CIPHER, key, nonce);
  const body = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64");
}

function decrypt(key: Buffer, text: string): unknown {
  const bytes = Buffer.from(text, "base64");
  const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, 12)).setAuthTag(bytes.subarray(12, 28));
  return JSON.parse(Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString());
}

/** Calls `run` with the variables to give the engine, and returns what the provider wrote. It removes the folder. */
export async function exchange(
  request: GateRequest,
  run: (variables: Record<string, string>) => Promise<void>,
): Promise<Entry[]> {
  const [key, folder] = [randomBytes(32), mkdtempSync(join(tmpdir(), "pulumi-qoder-records-"))];
  try {
    writeFileSync(join(folder, REQUEST), encrypt(key, request), { mode: 0o600 });
    writeFileSync(join(folder, RECORDS), "", { mode: 0o600 });
    await run({ [VARIABLE]: `${key.toString("hex")}:${folder}` });
    // A provider that was killed may have left its last line without an end.
    const lines = readFileSync(join(folder, RECORDS), "utf8").split("\n").slice(0, -1);
    return lines.map((line) => decrypt(key, line) as Entry);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export interface Channel {
  request: GateRequest;
  send: (entry: Entry) => void;
}

/** Opens the provider's end. There is none under plain `pulumi`. */
export function openChannel(env: Record<string, string | undefined>): Channel | undefined {
  const [, hex, folder] = /^(\w+):(.+)$/s.exec(env[VARIABLE] ?? "") ?? [];
  if (!hex || !folder) return undefined;
  const key = Buffer.from(hex, "hex");
  return {
    request: decrypt(key, readFileSync(join(folder, REQUEST), "utf8")) as GateRequest,
    // Each account has a provider process of its own. One append for each line keeps their lines apart.
    send: (entry) => appendFileSync(join(folder, RECORDS), `${encrypt(key, entry)}\n`),
  };
}
