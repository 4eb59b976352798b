// The row for `validate`, whose time must grow no faster than the number of files.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startSide } from "./side.mjs";
import { printHeading, printRow } from "./table.mjs";

const agentFile = (index) => `---
model: ultimate
system: [{ $file: ../../prompts/rules.md }]
mcp_servers: [{ name: crm, url: { $var: crmUrl } }]
tools: { allow: [Read, Grep, mcp__crm__get_customer], ask: [Bash] }
stacks: { staging: { model: lite } }
---

You are agent ${index}.
`;

export async function measureFiles(count, runs, cloud, root) {
  const side = await startSide(root, "ours", 0, cloud);
  const write = (name, text) => {
    const path = join(root, "project", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  };
  const sizes = [count, Math.ceil(count / 10)];
  for (const stack of ["staging", "production"]) write(`Pulumi.${stack}.yaml`, "");
  for (const size of sizes) {
    write(`qoder-${size}/prompts/rules.md`, "Never promise a date.\n");
    for (let i = 0; i < size; i++) write(`qoder-${size}/agents/team-${i % 10}/agent-${i}.md`, agentFile(i));
  }
  const samples = sizes.map(() => []);
  for (let run = 0; run < runs; run++) {
    for (const [i, size] of sizes.entries()) samples[i].push(await side.run(`pulumi-qoder validate qoder-${size}`));
  }
  printHeading(`${count} files in ten teams' folders, for two stacks`);
  printRow(`\`validate\`, against ${sizes[1]} files`, ...samples);
}
