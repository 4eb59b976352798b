import { asObject, textsIn } from "../../model/json";
import { hasWrappedSecret, isWrappedSecret, unwrapSecrets } from "../../model/pulumi";
import { secretTextsIn } from "../../model/secret-texts";
import type { Engine, StackConfig } from "./engine";

/** The texts that are secret in the stack's state and config, and in the config of its last `earlier` updates. */
export async function readSecrets(engine: Engine, earlier = 0): Promise<string[]> {
  const history = earlier > 0 ? engine.configHistory(earlier) : [];
  const [state, config, earlierConfigs] = await Promise.all([engine.exportState(), engine.config(), history]);
  return [...new Set([...stateSecrets(state), ...[config, ...earlierConfigs].flatMap(configSecrets)])];
}

/** The texts inside the secrets of an exported state. */
export function stateSecrets(value: unknown, key = ""): string[] {
  if (isWrappedSecret(value)) return secretTextsIn(unwrapSecrets(value), key);
  if (!hasWrappedSecret(value)) return [];
  if (Array.isArray(value)) return value.flatMap((item) => stateSecrets(item, key));
  return Object.entries(asObject(value)).flatMap(([name, child]) => stateSecrets(child, name));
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
