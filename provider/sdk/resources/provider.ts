import * as pulumi from "@pulumi/pulumi";
import { FINGERPRINT_KEY, fingerprintOf, PROVIDER_KEY, resolveSettings, type Settings } from "../../api/settings";
import { asUserError, UserError } from "../../core/errors";
import { checkOptions, type OptionType } from "../../core/options";
import { PROVIDER_PACKAGE } from "../../core/pulumi";
import { printable } from "../../core/text";
import { urnWithoutDependency } from "./identity";

/**
 * These are also the keys of the stack's config, with `qoder:` before each. Set a list with
 * `pulumi config set --path 'qoder:betaHeaders[0]' NAME`.
 *
 * A credential works in one region, and travels only over `https`, or over `http` to loopback. No redirect is followed.
 * A request's JSON may have 4 MB, a reply 128 MB and 300 levels, and a listing 1,000 pages. Past that, the run fails.
 */
export interface ProviderArgs {
  /** A personal or service-account token. It is secret however it is passed. Give this or `serviceAccountKey`. */
  token?: pulumi.Input<string>;
  /** A key that goes only to `authUrl`, which exchanges it for one-hour tokens. It is secret however it is passed. */
  serviceAccountKey?: pulumi.Input<string>;
  /**
   * Which of Qoder's services to use: `api.qoder.com` or `api.qoder.com.cn`.
   *
   * @default "global"
   */
  region?: pulumi.Input<"global" | "cn">;
  /** The API's address, `/api/v1/cloud` included, if it is not the region's. */
  baseUrl?: pulumi.Input<string>;
  /** The origin that exchanges a key, if it is not the region's. */
  authUrl?: pulumi.Input<string>;
  /**
   * `merge` updates an agent by POST, and `replace` by PUT. Try the other if an update gets 405.
   *
   * @default "merge"
   */
  dialect?: pulumi.Input<"merge" | "replace">;
  /** Where `getToolCatalog` reads the catalog. */
  catalogUrl?: pulumi.Input<string>;
  /**
   * The time for one attempt of a request, an upload included; at most 3600.
   *
   * @default 30
   */
  timeoutSeconds?: pulumi.Input<number>;
  /** Built-in tool names newer than this package. */
  extraBuiltInTools?: pulumi.Input<pulumi.Input<string>[]>;
  /** More `x-qoder-beta` values, sent with every request. */
  betaHeaders?: pulumi.Input<pulumi.Input<string>[]>;
}

/** Any argument may be an output, so its value is checked once it is known. */
const INPUT: OptionType = { expected: "", accepts: () => true };
const ARGUMENTS: Record<keyof ProviderArgs, OptionType> = {
  token: INPUT,
  serviceAccountKey: INPUT,
  region: INPUT,
  baseUrl: INPUT,
  authUrl: INPUT,
  dialect: INPUT,
  catalogUrl: INPUT,
  timeoutSeconds: INPUT,
  extraBuiltInTools: INPUT,
  betaHeaders: INPUT,
};
const SECRET_ARGUMENTS = ["token", "serviceAccountKey"];

/**
 * One Qoder account, for a stack that uses several. Pass it as the option `provider` to resources and data sources.
 * It reads nothing from the stack's config or the environment.
 *
 * - An object cannot move between accounts. Declare it under a new name with the new provider, and keep the old provider
 *   until that update has removed the old object.
 * - To rotate its token, run `pulumi up` with the new one before you revoke the old one, which the state still has.
 * - Pulumi previews nothing under a provider whose settings are unknown, so first deploy their source with `--target`.
 * - Pulumi files every dynamic resource under one package. Other dynamic resources in a component therefore get its
 *   `qoder.Provider` too, and see that provider's settings in place of the stack's config.
 *
 * @example
 * const china = new qoder.Provider("china", { token: config.requireSecret("chinaToken"), region: "cn" });
 * new qoder.Agent("reviewer-china", { model: "auto" }, { provider: china });
 */
export class Provider extends pulumi.ProviderResource {
  /** @internal The settings, for data sources. It is not marked secret, so that their results are not. */
  declare readonly qoderSettings: pulumi.Output<Settings>;

  constructor(name: string, args: ProviderArgs, opts: pulumi.ResourceOptions = {}) {
    checkOptions(name, args, ARGUMENTS);
    const config = { ...args, [PROVIDER_KEY]: uniqueName(name, opts.parent) };
    const settings = pulumi.unsecret(pulumi.output(config)).apply((known) => settingsFrom(name, known));
    const inputs = Object.entries({ ...config, [FINGERPRINT_KEY]: settings.apply(fingerprintOf) })
      .filter(([, value]) => value != null)
      .map(([key, value]) => [`qoder:${key}`, SECRET_ARGUMENTS.includes(key) ? pulumi.secret(value) : value] as const);
    super(PROVIDER_PACKAGE, name, Object.fromEntries(inputs), opts);
    // It is not enumerable, because exporting a resource from a stack stores all its enumerable properties.
    Object.defineProperty(this, "qoderSettings", { value: settings });
  }
}

/** Two providers of a stack can have one name if their parents' types differ. */
function uniqueName(name: string, parent: pulumi.Resource | undefined): pulumi.Input<string> {
  return parent ? urnWithoutDependency(parent).then((urn) => `${name} (in ${urn.split("::")[2]})`) : name;
}

function settingsFrom(name: string, config: Record<string, unknown>): Settings {
  try {
    const settings = resolveSettings((key) => config[key], {});
    if (settings.credential) return settings;
    throw new UserError(
      "Give token or serviceAccountKey. A provider takes neither from the config or the environment.",
    );
  } catch (error) {
    throw new UserError(printable(`${name}: ${asUserError(error).message}`));
  }
}

/** @internal A component's library may bring its own copy of this package, so `instanceof` would not do. */
export const isProvider = (value: unknown): value is Provider =>
  pulumi.Resource.isInstance(value) && "qoderSettings" in value;

/**
 * @internal Gives the provider that the options name or inherit. Pulumi knows ours only by the package `pulumi-nodejs`,
 * and would silently use the default account for `providers: { qoder: provider }`, so that key is looked up too.
 */
export function chosenProvider({
  provider,
  parent,
}: Pick<pulumi.InvokeOptions, "provider" | "parent">): pulumi.ProviderResource | undefined {
  if (provider) return provider;
  const [usual, byOurName] = [PROVIDER_PACKAGE, "qoder"].map((pkg) => parent?.getProvider(`${pkg}:index:Any`));
  if (!usual || !byOurName || usual === byOurName) return usual ?? byOurName;
  throw new UserError(
    "Its parents give it two providers. Write each `providers` option as a list, or pass `provider`.",
  );
}
