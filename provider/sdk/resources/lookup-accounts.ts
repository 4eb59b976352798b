// Data sources run in the program, and resources in the provider's process. The two can have different environments:
// an inline program never sees its workspace's `envVars`. So each resource tells the provider which accounts the run's
// data sources use, and the provider refuses to go on with any other.
import { setImmediate } from "node:timers/promises";
import { log, runtime } from "@pulumi/pulumi";
import { UserError } from "../../core/errors";
import type { JsonObject } from "../../core/json";
import { currentClient, PerRun } from "./connection";

interface Accounts {
  fingerprints: Set<string>;
  /** Whether a resource has been sent to the provider. */
  resourceSent: boolean;
}

const runs = new PerRun<Accounts>();
const currentAccounts = (): Accounts => runs.get("", () => ({ fingerprints: new Set(), resourceSent: false }));

/** Records the account that a data source is about to read. */
export function recordLookupAccount(): void {
  const client = usableClient();
  if (!client?.settings.credential) return;
  const { fingerprints, resourceSent } = currentAccounts();
  // The language host sets this variable for every program but an inline one.
  const inline = !process.env.PULUMI_NODEJS_MONITOR && runtime.getStackResource() !== undefined;
  const { source } = client.settings.credential;
  if (inline && resourceSent && fingerprints.size === 0 && !source.startsWith("qoder:")) {
    void log.warn(
      `A data source read ${source} from this process after resources had been sent, so it may use another account ` +
        "than they do. An inline program does not see its workspace's envVars. Set qoder:token in the stack config.",
    );
  }
  fingerprints.add(client.fingerprint());
}

/**
 * Adds `lookupAccounts` to a resource's hidden input: the fingerprints of the accounts that data sources have used.
 * `pending` are its arguments that have not resolved yet, and so may still come from a data source.
 */
export function addLookupAccounts(hiddenInput: JsonObject, pending: unknown[]): void {
  const accounts = currentAccounts();
  const get = (): string[] | undefined => {
    accounts.resourceSent = true;
    return accounts.fingerprints.size > 0 ? [...accounts.fingerprints] : undefined;
  };
  // Either way, a data source that is called a few lines below the resource counts too. The SDK reads the getter once the
  // program yields, and for a promise it would format a stack trace, which adds a tenth to a large program's time.
  if (pending.length === 0) Object.defineProperty(hiddenInput, "lookupAccounts", { get, enumerable: true });
  else hiddenInput.lookupAccounts = Promise.allSettled(pending).then(() => setImmediate().then(get));
}

function usableClient(): ReturnType<typeof currentClient> | undefined {
  try {
    return currentClient();
  } catch (error) {
    // The data source itself reports a faulty setting.
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
