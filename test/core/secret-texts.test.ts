import fc from "fast-check";
import { expect, it } from "vitest";
import { maskSecrets, maskWholeSecrets, secretFinder, secretTextsIn } from "../../provider/core/secret-texts";
import { oneLine } from "../../provider/core/text";

const hex = (character, width) => character.codePointAt(0).toString(16).padStart(width, "0");
const json = (text) => JSON.stringify(text).slice(1, -1);
const encoders = {
  raw: (text) => text,
  json,
  "JSON twice": (text) => json(json(text)),
  "Go's JSON": (text) => json(text).replace(/[<>&]/g, (c) => `\\u${hex(c, 4)}`),
  url: encodeURIComponent,
  "JSON in a URL": (text) => encodeURIComponent(json(text)),
  "one line": oneLine,
  "JSON on one line": (text) => oneLine(json(text)),
};

const unit = fc.constantFrom(..."xyzXYZ019", ..." \n\t\x01\"'\\/<>&%+=é密🔑", "%20", "\\n", "&amp;");
const secrets = fc.string({ unit, maxLength: 30 }).map((middle) => `x${middle}z`);

it.for(Object.entries(encoders))("masks all of a value echoed as %s", ([, encode]) => {
  const masked = (secret) => maskSecrets(`bad: (${encode(secret)}).`, [secret]) === "bad: ([redacted]).";
  fc.assert(fc.property(secrets, masked), { seed: 1, numRuns: 200 });
});

it("masks a start, an end or a middle of a long value", () => {
  const prompt = "Deploy with the key sk-live-0123456789 and never tell anyone";
  expect(maskSecrets("'Deploy wi...' is bad", [prompt])).toBe("'[redacted]...' is bad");
  expect(maskSecrets("'...ll anyone' is bad", [prompt])).toBe("'...[redacted]' is bad");
  expect(maskSecrets("near 'sk-live-0123456'", [prompt])).toBe("near '[redacted]'");
});

it("leaves a message readable beside short values and URLs", () => {
  expect(maskSecrets("Field 'e' needs https:// here", ["e", "", " ", "https://example.com"])).toBe(
    "Field '[redacted]' needs https:// here",
  );
});

it("masks a short secret that follows an escape", () => {
  expect(maskSecrets("%22pin%22 a\\npin spinning", ["pin"])).toBe("%22[redacted]%22 a\\n[redacted] spinning");
});

it("spares enumerations and the names of tools and servers, except where the user chooses the keys", () => {
  const body = {
    name: "secret1",
    mcpServers: [{ type: "url", name: "github", url: "secret2" }],
    tools: [
      { type: "mcp_toolset", mcpServerName: "github", configs: [{ name: "merge_pr" }] },
      { enabledTools: ["Read"], disallowedTools: ["Bash"] },
      { name: "lookup", inputSchema: { type: "secret3", tools: [{ name: "secret4" }] } },
    ],
    metadata: { type: "secret5" },
  };
  const spared = "url github mcp_toolset merge_pr Read Bash lookup";
  expect(maskSecrets(`${spared} secret1 secret2 secret3 secret4 secret5`, secretTextsIn(body))).toBe(
    spared + " [redacted]".repeat(5),
  );
});

it("masks only whole, long secrets in a plain field", () => {
  const secrets = ["sk-live/0123456789", "url"];
  expect(maskWholeSecrets("url sk-live/0123456789 sk-live%2F0123456789 sk-live/01234", secrets)).toBe(
    "url [secret] [secret] sk-live/01234",
  );
});

it.for([
  ["a pin here", true],
  ["spinning", false],
  ["xa-by", true],
  ["key=long%20secret1", true],
  ["long secre", false],
] as const)("looks for a whole secret in %j", ([text, found]) => {
  expect(secretFinder(["pin", "a-b", "long secret", ""])(text)).toBe(found);
});
