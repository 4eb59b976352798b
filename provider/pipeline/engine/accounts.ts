// A stack's resources can be in several accounts, one for each provider. This file finds the account of each.
import { Account } from "../../account/account";
import { QoderClient } from "../../api/client";
import { fingerprintOf, resolveSettings, type Settings } from "../../api/settings";
import { UserError } from "../../core/errors";
import { asObject, type JsonObject, textsIn, UNKNOWN } from "../../core/json";
import { memo } from "../../core/memo";
import { PROVIDER_TYPE, unwrapSecrets } from "../../core/pulumi";
import type { Engine } from "./engine";
import type { Step } from "./events";
import { findKindByType, isImplicit, resourceName } from "./names";

/** The URN in a provider reference, `<urn>::<id>`. */
const providerUrn = (reference = ""): string => reference.slice(0, Math.max(0, reference.lastIndexOf("::")));

/** There is none for the default provider. */
function explicitProviderUrn(reference?: string): string | undefined {
  const urn = providerUrn(reference);
  return urn && !isImplicit({ urn, type: PROVIDER_TYPE }) ? urn : undefined;
}

/** The engine calls no provider whose settings are unknown, so a preview shows its resources unchecked and uncompared. */
export function refuseUnknownProviders(steps: readonly Step[]): void {
  const pending = steps.filter((step) => step.type === PROVIDER_TYPE && textsIn(step.new?.inputs).includes(UNKNOWN));
  const used = pending.find(({ urn }) =>
    steps.some((step) => findKindByType(step.type) && explicitProviderUrn(step.new?.provider) === urn),
  );
  if (!used) return;
  throw new UserError(
    `The provider ${resourceName(used).name} has a setting that is not known until the apply, so its resources cannot ` +
      "be reviewed. First deploy what that setting depends on, with `pulumi up --target`.",
  );
}

type Stored = { provider?: string };

/** Runs `work` with the accounts of a stack, and then drops their connections. */
export async function withAccounts<T>(engine: Engine, work: (accounts: StackAccounts) => Promise<T>): Promise<T> {
  const accounts = new StackAccounts(engine);
  return work(accounts).finally(() => accounts.close());
}

/** The accounts of one stack. Providers with one credential share an `Account`, so callers can group by it. */
export class StackAccounts {
  private readonly accounts = new Map<string, Account>();
  private readonly stored = new Map<string | undefined, Promise<Account>>();
  private isClosed = false;

  constructor(private readonly engine: Pick<Engine, "config" | "env" | "exportState">) {}

  /** The account of the stack's config and environment. It may have no credential if every resource has a provider. */
  default(): Promise<Account> {
    return memo(this.stored, undefined, async () => {
      const config = await this.engine.config();
      return this.open(resolveSettings((key) => config[`qoder:${key}`]?.value, this.engine.env));
    });
  }

  /** The account of a resource in the state, such as a `ManagedResource`. */
  ofStored({ provider }: Stored): Promise<Account> {
    const urn = explicitProviderUrn(provider);
    if (!urn) return this.default();
    return memo(this.stored, urn, async () => this.open(this.settingsOf((await this.storedInputs()).get(urn) ?? {})));
  }

  /** Groups resources of the state by their account. */
  async group<T extends Stored>(resources: T[]): Promise<Map<Account, T[]>> {
    const groups = new Map<Account, T[]>();
    for (const resource of resources) memo(groups, await this.ofStored(resource), () => []).push(resource);
    return groups;
  }

  /** The account that a provider process reported. */
  open(settings: Settings): Account {
    // A read that was still waiting for the config must not start once the work is over.
    if (this.isClosed) throw new Error("The stack's accounts have been closed.");
    const { env } = this.engine;
    return memo(this.accounts, fingerprintOf(settings), () => new Account(new QoderClient(settings, { env })));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.accounts.values()].map(({ api }) => api.close()));
  }

  /** The inputs of the state's providers, by URN, with their secrets in plain. */
  private async storedInputs(): Promise<Map<unknown, JsonObject>> {
    const { resources = [] } = await this.engine.exportState();
    const providers = resources.filter((r) => r.type === PROVIDER_TYPE);
    return new Map(providers.map(({ urn, inputs }) => [urn, asObject(unwrapSecrets(inputs))]));
  }

  private settingsOf(inputs: JsonObject): Settings {
    return resolveSettings((key) => inputs[`qoder:${key}`], this.engine.env);
  }
}
