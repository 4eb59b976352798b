import type { PolicyConfigSchema, ResourceValidationPolicy } from "@pulumi/policy";
import { UserError } from "../../core/errors";
import { asObject, type JsonObject } from "../../core/json";
import { BOOLEAN, oneOf, optionErrors, type OptionType, TEXT_LIST } from "../../core/options";
import { TYPE_PREFIX } from "../../core/pulumi";
import { printable } from "../../core/text";
import { HIDDEN_INPUT } from "../../state/hidden-input";

/** What every guardrail takes. A policy config file (`--policy-pack-config`) overrides any option, key by key. */
export interface GuardrailOptions {
  /**
   * `advisory` only reports.
   *
   * @default "mandatory"
   */
  enforcementLevel?: "advisory" | "mandatory" | "disabled";
  /** The resource names of the agents to which the policy does not apply. */
  except?: string[];
}

/** @internal */
export interface Guardrail<Config> {
  name: string;
  description: string;
  options: Record<string, OptionType>;
  /** Finds errors in options that have the right types. A misspelt name would leave the policy guarding nothing. */
  configErrors?(config: Config): Iterable<string>;
  /**
   * Yields the violations in an agent's checked inputs. It must not quote a value, since secrets arrive here plain.
   * Reading a value that a preview does not know throws, which the SDK turns into an advisory note.
   */
  check(inputs: JsonObject, config: Config): Generator<string, void, void>;
}

/** @internal */
export const NAMES: OptionType = {
  expected: 'a list of names, such as ["a", "b"]',
  accepts: (value) => TEXT_LIST.accepts(value) && !(value as string[]).includes(""),
};

/** @internal */
export function definePolicy<Config extends GuardrailOptions>(
  options: Config,
  rule: Guardrail<Config>,
): ResourceValidationPolicy {
  // The engine reads `enforcementLevel` itself, so the config schema leaves it out.
  const configurable = { ...rule.options, except: NAMES };
  const types = { ...configurable, enforcementLevel: oneOf("advisory", "mandatory", "disabled") };
  const validate = (config: Config, source: string): void => {
    const errors = optionErrors(config, types);
    if (errors.length === 0) errors.push(...(rule.configErrors?.(config) ?? []));
    if (errors.length > 0) throw new UserError(errors.map((error) => printable(`${source}: ${error}`)).join("\n"));
  };
  validate(options, rule.name);
  const properties = Object.entries(configurable).map(([key, type]) => [
    key,
    type === BOOLEAN ? { type: "boolean" } : { type: "array", items: { type: "string" } },
  ]);
  return {
    name: rule.name,
    description: rule.description,
    enforcementLevel: options.enforcementLevel ?? "mandatory",
    configSchema: { properties: Object.fromEntries(properties) as PolicyConfigSchema["properties"] },
    validateResource(resource, report) {
      // This stack cannot change an agent that it only reads.
      if (resource.type !== `${TYPE_PREFIX}Agent` || asObject(resource.props[HIDDEN_INPUT]).lookup) return;
      const config = { ...options, ...resource.getConfig<Partial<Config>>() };
      validate(config, `${rule.name}, in the policy config`);
      if (config.except?.includes(resource.name)) return;
      for (const violation of rule.check(resource.props, config)) report(printable(`${resource.name} ${violation}`));
    },
  };
}
