import { mcpTokens, qoderCredentials } from "../../api/settings";
import { asObject, asText, type JsonObject, textsIn } from "../../core/json";
import { hasWrappedSecret, isWrappedSecret, unwrapSecrets } from "../../core/pulumi";
import { distinctSecretsIn, secretTextsIn } from "../../core/secret-texts";
import { plainTextsIn } from "../../state/plain-values";
import { decodeInputs } from "../../state/record";
import type { Engine, Environment, StackConfig } from "./engine";
import { findKindByType } from "./names";

/** An older version of an agent may have secrets of an earlier config, so this many updates are searched. */
export const EARLIER_UPDATES = 100;

/** The texts that are secret in the stack's state and config, and in the config of its last `earlier` updates. */
export async function readSecrets(engine: Engine, earlier = 0): Promise<string[]> {
  const history = earlier > 0 ? engine.configHistory(earlier) : [];
  const [state, config, earlierConfigs] = await Promise.all([engine.exportState(), engine.config(), history]);
  return [...new Set([...stateSecrets(state), ...[config, ...earlierConfigs].flatMap(configSecrets)])];
}

/** Lists the credentials in a run's variables, the one that a config key overrides included. */
export const environmentSecrets = (env: Environment): string[] => [
  ...qoderCredentials(() => undefined, env),
  ...mcpTokens(env),
];

/** Lists what a report must mask: the run's credentials and, if there is a stack, the secrets of its config and state. */
export async function reportSecrets(engine?: Engine, env: Environment = engine?.env ?? process.env): Promise<string[]> {
  if (!engine) return environmentSecrets(env);
  const [state, config] = await Promise.all([engine.exportState(), engine.config()]);
  // A URN is never secret, so neither is a resource's name.
  const names = new Set(state.resources?.flatMap(({ urn }) => urn.split("::")));
  const stored = stateSecrets(state.resources, "", distinctSecretsIn).filter((text) => !names.has(text));
  const configured = ["qoder:token", "qoder:serviceAccountKey"].flatMap((key) => config[key]?.value ?? []);
  return [...new Set([...environmentSecrets(env), ...configured, ...configSecrets(config), ...stored])];
}

/** The texts inside the secrets of an exported state. */
export function stateSecrets(value: unknown, key = "", textsOf = secretTextsIn): string[] {
  if (isWrappedSecret(value)) return textsOf(unwrapSecrets(value), key);
  if (!hasWrappedSecret(value)) return [];
  if (Array.isArray(value)) return value.flatMap((item) => stateSecrets(item, key, textsOf));
  const secrets = Object.entries(asObject(value)).flatMap(([name, child]) => stateSecrets(child, name, textsOf));
  const plain = secrets.length > 0 ? plainTextsOf(asObject(value)) : [];
  return secrets.filter((text) => !plain.includes(text));
}

/** Pulumi encrypts an argument as a whole. For one of our resources, this gives the texts in those that are no secret. */
function plainTextsOf({ type, inputs, outputs }: JsonObject): string[] {
  const kind = inputs ? findKindByType(asText(type)) : undefined;
  if (!kind) return [];
  const [given, live] = [inputs, outputs].map((props) => asObject(unwrapSecrets(props))) as [JsonObject, JsonObject];
  return plainTextsIn(kind.fields, decodeInputs(kind, given), live);
}

function configSecrets(config: StackConfig): string[] {
  return Object.values(config).flatMap(({ value = "", secret }) => {
    if (!secret) return [];
    try {
      // A structured value comes as JSON.
      return [value, ...textsIn(JSON.parse(value))];
    } catch {
      return [value];
    }
  });
}
