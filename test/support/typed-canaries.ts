import { manifest, say } from "../kinds/table";

/** Makes objects of every kind as the console would, with `text` in each text field that takes it. */
export function typeEverywhere(cloud, text: string, index: number): void {
  const sentence = `Use ${text} here.`;
  const metadata = { note: sentence, ...(text.length <= 64 && { [text]: "key" }) };
  const agent = cloud.createAgent({ name: `agent${index}`, model: "auto", ...agentFields(text) }).id;
  cloud.createAgent({ name: text, model: "auto", tools: [{ type: "agent_toolset_20260401" }] });
  const config = { type: "cloud", setup_script: `#!/bin/sh\n${text}\n`, packages: { pip: [`a${index}`] } };
  const environment_id = cloud.create("environments", {
    name: `env${index}`,
    description: sentence,
    config,
    metadata,
  }).id;
  cloud.create("vaults", { display_name: text, metadata });
  cloud.create("memory_stores", { name: `store${index}`, description: sentence, metadata });
  cloud.create("skills", { files: { [`s${index}/SKILL.md`]: `${manifest(`s${index}`)}\n${sentence}` } });
  const deployment = { agent, environment_id, description: sentence, initial_events: say(sentence), metadata };
  cloud.create("deployments", { name: `job${index}`, ...deployment });
  cloud.create("deployments", { name: text, ...deployment });
  cloud.startSession(agent, { environment_id, title: text });
}

/** An agent's fields, except its name, with `text` in each. */
export const agentFields = (text: string) => ({
  description: `Use ${text} here.`,
  system: `First line.\nUse ${text} here.\nLast line.`,
  metadata: { note: text },
  mcp_servers: [
    { type: "url", name: text, url: "https://mcp.example.com/a" },
    { type: "url", name: "crm", url: `https://mcp.example.com/b?q=${encodeURIComponent(text)}` },
  ].slice(0, /^[\w-]+$/.test(text) ? 2 : 1),
  tools: [
    { type: "agent_toolset_20260401" },
    { type: "mcp_toolset", mcp_server_name: text, configs: [{ name: text, enabled: false }] },
    { type: "custom", name: "lookup", description: text, input_schema: { type: "object" } },
  ],
});
