import type { Emulator } from "../../provider/emulator";
import { wireTools } from "../support/cloud";

export const SECRET = "hunter2-CANARY";

/** Ids differ from one run to the next. */
export const withoutIds = (text: string) =>
  text.replaceAll("\r\n", "\n").replace(/\b(agent|dep|sess)_[0-9a-z]+/g, "$1_ID");

export const coordinating = (id: string, version: number | string) => ({
  type: "coordinator",
  agents: [{ type: "agent", id, version }],
});

/** The account of the guide to `audit`. `researcher` has lost Bash, but a roster and a session keep its first version. */
export function makeShop(cloud: Emulator) {
  const metadata = { "pulumi.owner": "shop/prod/0123" };
  const agent = (name: string, fields) => cloud.createAgent({ name, model: "auto", metadata, ...fields }).id;
  const researcher = agent("researcher", { tools: wireTools("Bash", "Read") });
  const lead = agent("lead", { tools: wireTools("Read"), multiagent: coordinating(researcher, 1) });
  const asks = { configs: [{ name: "Bash", permission_policy: { type: "always_ask" } }] };
  agent("careful", { tools: [{ ...wireTools("Bash")[0], ...asks }] });

  const config = { type: "cloud", networking: { type: "unrestricted" } };
  const environment = cloud.create("environments", { name: "open", config }).id;
  const vault = cloud.create("vaults", { display_name: "prod" }).id;
  const auth = { type: "environment_variable", secret_name: "DB_PASSWORD", secret_value: SECRET };
  cloud.create("credentials", { vault_id: vault, auth });
  const nightly = cloud.create("deployments", {
    name: "nightly",
    agent: { type: "agent", id: lead, version: 1 },
    environment_id: environment,
    vault_ids: [vault],
    schedule: { type: "cron", expression: "0 3 * * *", timezone: "UTC" },
    initial_events: [{ type: "user.message", content: [{ type: "text", text: "Go." }] }],
    metadata,
  }).id;
  const triage = cloud.startSession(researcher, { title: "triage", environment_id: environment }).id;
  cloud.editAgent(researcher, { tools: wireTools("Read") });
  return { researcher, lead, environment, vault, nightly, triage };
}
