// A stack's resources can be in several accounts, one for each provider. This file finds the account of each.
import { Account } from "../../account/account";
import { QoderClient } from "../../api/client";
import { FINGERPRINT_KEY, fingerprintOf, isBearerToken, resolveSettings, type Settings } from "../../api/settings";
import { UserError } from "../../model/errors";
import { asObject, asObjects, type JsonObject, parseJson, textsIn, UNKNOWN } from "../../model/json";
import { memo } from "../../model/memo";
import { hasWrappedSecret, PROVIDER_TYPE, unwrapSecrets } from "../../model/pulumi";
import type { Engine } from "./engine";
import type { Step } from "./events";
import { findKindByType, isImplicit, resourceName } from "./names";

const CREDENTIAL_KEYS = ["qoder:token", "qoder:serviceAccountKey"];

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
  private readonly planned = new Map<string, Promise<Account | undefined>>();

  constructor(private readonly engine: Pick<Engine, "config" | "env" | "exportState">) {}

  /** The account of the stack's config and environment. It may have no credential if every resource has a provider. */
  default(): Promise<Account> {
    return memo(this.stored, undefined, async () => {
      const config = await this.engine.config();
      return this.open(resolveSettings((key) => config[`qoder:${key}`]?.value, this.engine.env));
    });
  }

  /** The account of a resource in the state, such as a `ManagedResource` or a step's `old`. */
  ofStored(resource: Stored): Promise<Account> {
    return explicitProviderUrn(resource.provider) ? this.ofRefresh(resource) : this.default();
  }

  /** The account in which a refresh reads a resource. Even the default provider then has the config that was saved. */
  ofRefresh({ provider }: Stored): Promise<Account> {
    const urn = providerUrn(provider);
    return memo(this.stored, urn, async () => this.open(this.settingsOf((await this.storedInputs()).get(urn) ?? {})));
  }

  /** Groups resources of the state by their account. */
  async group<T extends Stored>(resources: T[], accountOf = (it: T) => this.ofStored(it)): Promise<Map<Account, T[]>> {
    const groups = new Map<Account, T[]>();
    for (const resource of resources) memo(groups, await accountOf(resource), () => []).push(resource);
    return groups;
  }

  /**
   * The account in which a step of a preview acts. `steps` are all of that preview's steps. There is no result if the
   * provider is new and its credential is not to be found, and the caller must then count the account as unread.
   */
  async ofStep(step: Step, steps: readonly Step[]): Promise<Account | undefined> {
    if (!step.new) return this.ofStored(step.old ?? step);
    const urn = explicitProviderUrn(step.new.provider || step.provider);
    if (!urn) return this.default();
    return memo(this.planned, urn, async () => {
      const own = steps.find((each) => each.urn === urn && each.new);
      const prior = (await this.storedInputs()).get(own?.old?.urn ?? urn);
      const settings = await this.recoverSettings(own?.new?.inputs ?? {});
      // The preview has failed if a changed credential is that of another account, so the prior one reads the same.
      const known = settings ?? (prior && this.settingsOf(prior));
      return known && this.open(known);
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.accounts.values()].map(({ api }) => api.close()));
  }

  /**
   * Events mask a provider's credential, but show its fingerprint. A program nearly always takes the credential from
   * the stack's config or a variable, so the value with that fingerprint is looked for there. No other value is used.
   */
  private async recoverSettings(inputs: JsonObject): Promise<Settings | undefined> {
    const masked = Object.keys(inputs).filter((key) => hasWrappedSecret(inputs[key]));
    if (Object.keys(inputs).length === 0 || textsIn(inputs).includes(UNKNOWN)) return undefined;
    if (masked.length === 0) return this.settingsOf(inputs);
    if (masked.some((key) => !CREDENTIAL_KEYS.includes(key))) return undefined;

    const config = Object.values(await this.engine.config()).map(({ value = "" }) => [value, parseJson(value)]);
    const candidates = textsIn([[...(await this.storedInputs()).values()], config, Object.values(this.engine.env)]);
    return candidates
      .map((text) => text.trim())
      .filter(isBearerToken)
      .map((text) => this.settingsOf({ ...inputs, ...Object.fromEntries(masked.map((key) => [key, text])) }))
      .find((settings) => fingerprintOf(settings) === inputs[`qoder:${FINGERPRINT_KEY}`]);
  }

  /** The inputs of the state's providers, by URN, with their secrets in plain. */
  private async storedInputs(): Promise<Map<unknown, JsonObject>> {
    const providers = asObjects((await this.engine.exportState()).resources).filter((r) => r.type === PROVIDER_TYPE);
    return new Map(providers.map(({ urn, inputs }) => [urn, asObject(unwrapSecrets(inputs))]));
  }

  private settingsOf(inputs: JsonObject): Settings {
    return resolveSettings((key) => inputs[`qoder:${key}`], this.engine.env);
  }

  private open(settings: Settings): Account {
    const { env } = this.engine;
    return memo(this.accounts, fingerprintOf(settings), () => new Account(new QoderClient(settings, { env })));
  }
}
