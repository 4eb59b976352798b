import { QoderClient } from "../../api/client";
import { resolveSettings } from "../../api/settings";
import type { Engine, Environment } from "./engine";

/** A client with the address and credential that the stack's provider would use. Without a stack, `env` gives them. */
export async function createClient(
  stack?: Pick<Engine, "config" | "env">,
  env: Environment = stack?.env ?? process.env,
): Promise<QoderClient> {
  const config = await stack?.config();
  const settings = resolveSettings((key) => config?.[`qoder:${key}`]?.value, env);
  return new QoderClient(settings, { env });
}
