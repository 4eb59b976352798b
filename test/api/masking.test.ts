import { expect, it } from "vitest";
import { canaries } from "../support/canaries";
import { startRun, Subject } from "../support/provider";
import { startCloud } from "./support";

it("masks a resource's secret fields in an error, and nothing else", async () => {
  const cloud = await startCloud();
  const args = { model: "ultimat", system: "first  canary\nline", description: "plain words" };
  const message = `Model 'ultimat' is not available for plain words: ${".".repeat(440)} ${args.system}`;
  cloud.fault({ method: "POST", status: 400, body: { code: "BAD", message } });

  const error = await new Subject(cloud).up(args, { secret: { system: true } }).catch((error) => error);

  expect(error.message).toContain("Model 'ultimat' is not available for plain words");
  expect(error.message).toContain("[redac");
  expect(error.message).not.toMatch(/first|canary/);
});

it("masks what another writer put in a secret field, when a merged write sends it back", async () => {
  const cloud = await startCloud({ dialect: "replace" });
  const subject = new Subject(cloud);
  const [args, meta] = [{ model: "auto", system: "our prompt" }, { secret: { system: true } }];
  await subject.up(args, meta);
  cloud.editAgent(subject.id, { system: "their canary" });
  cloud.fault({
    method: "PUT",
    status: 400,
    body: ({ body }) => ({ code: "BAD", message: `bad ${body.instructions}` }),
  });

  await expect(subject.up({ ...args, description: "new" }, meta)).rejects.toThrow("bad [redacted]");
});

it("masks what was typed in the console in a refresh's lines and in a conflict's error", async () => {
  const cloud = await startCloud();
  const args = { model: "auto", system: "ours", description: "a secret description" };
  const meta = { secret: { description: true } };
  const typed = [...canaries, ...[cloud.token, args.description].map((text) => ({ text, secret: text }))];
  for (const [index, { text, secret }] of typed.entries()) {
    const subject = new Subject(cloud, { name: `agent${index}` });
    await subject.up(args, meta);
    const mcp_servers = [{ type: "url", name: text.slice(0, 255), url: "https://mcp.example.com" }];
    cloud.editAgent(subject.id, { system: `Use ${text} now.`, mcp_servers });

    const error = await subject.up({ ...args, system: "changed" }, meta).catch((error) => error);
    await subject.refresh();

    for (const said of [`${error.message} ${error.stack}`, subject.lines.join("\n")]) {
      expect(said).toContain("[secret]");
      expect(said).not.toContain(secret.slice(0, 14));
    }
  }
});

it("leaves a plain value readable in other resources' lines, although it is beside a secret", async () => {
  const { run, lines, provider } = startRun(await startCloud());
  const check = (name, args, meta = {}) =>
    provider().check({}, { model: "auto", ...args, __qoder: { name, owner: `test/dev/${name}`, ...meta } });
  const metadata = { stage: "production", key: "hidden-server" };
  await check("first", { metadata }, { secret: { metadata: true }, secretPaths: [["metadata", "key"]] });
  await check("second", {
    mcpServers: Object.values(metadata).map((name) => ({ name, url: `https://a.test/${name}` })),
  });
  await run.api.close();
  expect(lines.at(-1)).toMatch(/^second: gains mcp:\[secret\]\/\*, mcp:production\/\*/);
});
