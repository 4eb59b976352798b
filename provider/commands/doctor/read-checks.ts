import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { fetchCatalog } from "../../api/catalog";
import { ApiError } from "../../api/errors";
import { type Check, fails, holds, refusal, unknown, type Verdict } from "./check";
import { type Scratch, usableModels } from "./scratch";

interface Manifest {
  version: string;
  engines: Record<string, string>;
  peerDependencies: Record<string, string>;
}

const manifest = (name: string): Manifest => JSON.parse(readFileSync(require.resolve(name), "utf8")) as Manifest;

/** Whether a version is below the start of a range such as `^3.216.0`. */
const isBelow = (version: string, range = ""): boolean =>
  version.localeCompare(range.replace(/^\D+/, ""), "en", { numeric: true }) < 0;

const COLLECTIONS = ["agents", "environments", "skills", "vaults", "memory_stores", "files", "deployments", "sessions"];

const listOne = ({ client }: Scratch, collection: string) => client.pages(`/${collection}`, { limit: 1 }).next();

export const readChecks: Check[] = [
  {
    code: "engine",
    description: "Pulumi 3 is on PATH.",
    async run(): Promise<Verdict> {
      const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
      const output = await promisify(execFile)("pulumi", ["version"], { env, timeout: 30_000 }).catch(() => undefined);
      const version = /\d+\.\d+\.\d+/.exec(output?.stdout ?? "")?.[0];
      if (!version) return unknown("No pulumi command on PATH gave its version. plan, apply and drift need one.");
      if (version.startsWith("3.")) return holds(`Pulumi ${version} is on PATH.`);
      return fails(`Pulumi ${version} is on PATH, but this package is made for Pulumi 3. Install that.`);
    },
  },
  {
    code: "package",
    description: "Node and `@pulumi/pulumi` are new enough for this package.",
    run(): Verdict {
      const { version, engines, peerDependencies } = manifest("../../../package.json");
      const range = peerDependencies["@pulumi/pulumi"];
      let sdk: string;
      try {
        sdk = manifest("@pulumi/pulumi/package.json").version;
      } catch {
        return fails("@pulumi/pulumi is not installed, so no stack can run. Install it beside pulumi-qoder.");
      }
      const found = `pulumi-qoder ${version} runs with @pulumi/pulumi ${sdk} and Node ${process.versions.node}.`;
      if (!isBelow(sdk, range) && !isBelow(process.versions.node, engines.node)) return holds(found);
      return fails(`${found} It needs @pulumi/pulumi ${range} and Node ${engines.node}, so upgrade the older one.`);
    },
  },
  {
    code: "credential",
    description: "The service accepts the credential.",
    async run(scratch: Scratch): Promise<Verdict> {
      const { credential, baseUrl } = scratch.client.settings;
      if (!credential) return fails("No credential is set. Set QODER_ACCESS_TOKEN, QODER_SA_KEY or qoder:token.");
      const refused = await refusal(listOne(scratch, "agents"), [401, 403]);
      return refused ? fails(refused.message) : holds(`${baseUrl} accepts the credential in ${credential.source}.`);
    },
  },
  {
    code: "account",
    description: "The credential can list every kind of object.",
    needs: ["credential"],
    async run(scratch: Scratch): Promise<Verdict> {
      const refused = await Promise.all(COLLECTIONS.map((each) => refusal(listOne(scratch, each), [403, 404])));
      const closed = COLLECTIONS.filter((_each, index) => refused[index]);
      if (closed.length === 0) return holds("The credential can list every kind of object.");
      return fails(
        `The credential cannot list ${closed.join(", ")}, so no command can manage, audit or revoke what they hold. ` +
          "Use a credential that has this permission.",
      );
    },
  },
  {
    code: "models",
    description: "The account may use at least one model.",
    needs: ["credential"],
    async run({ client }: Scratch): Promise<Verdict> {
      const { length } = usableModels(await client.list("/models"));
      if (length > 0) return holds(`Models that the account may use: ${length}.`);
      return fails("The account may use no model, so no agent can be created. Enable one in Qoder's console.");
    },
  },
  {
    code: "catalog",
    description: "Snorbe's catalog can be read.",
    async run({ client }: Scratch): Promise<Verdict> {
      try {
        return holds(`Tools in Snorbe's catalog: ${(await fetchCatalog(client.settings)).length}.`);
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        return fails(`${error.message} Only programs that read the catalog are affected.`);
      }
    },
  },
];
