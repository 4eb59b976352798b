import fc from "fast-check";
import { expect, it } from "vitest";
import { confidentialIn, scrub } from "../../provider/api/scrub";

const hex = (character, width) => character.codePointAt(0).toString(16).padStart(width, "0");
const json = (text) => JSON.stringify(text).slice(1, -1);
const html = (text) =>
  text.replace(/[&<>"']/g, (c) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[c] ?? `&#${c.charCodeAt(0)};`);
const encoders = {
  raw: (text) => text,
  json,
  "JSON twice": (text) => json(json(text)),
  "ASCII-only JSON": (text) => json(text).replace(/[<>&\u0080-\uffff]/g, (c) => `\\u${hex(c, 4)}`),
  "Go's %+q": (text) =>
    text.replace(/["\\]/g, "\\$&").replace(/[^ -~]/gu, (c) => (c < "\x80" ? `\\x${hex(c, 2)}` : `\\U${hex(c, 8)}`)),
  url: encodeURIComponent,
  form: (text) => new URLSearchParams({ "": text }).toString().slice(1),
  html,
  "JSON in HTML": (text) => html(json(text)),
};

const unit = fc.constantFrom(..."xyzXYZ019", ..." \n\t\x01\"'\\/<>&%+=é密🔑", "%20", "\\n", "&amp;");
const secrets = fc.string({ unit, maxLength: 30 }).map((middle) => `x${middle}z`);

it.for(Object.entries(encoders))("masks all of a value echoed as %s", ([, encode]) => {
  const masked = (secret) => scrub(`bad: (${encode(secret)}).`, [{ deep: [secret] }]) === "bad: ([redacted]).";
  fc.assert(fc.property(secrets, masked), { seed: 1, numRuns: 200 });
});

it("masks a start, an end or a middle of a long value", () => {
  const prompt = "Deploy with the key sk-live-0123456789 and never tell anyone";
  expect(scrub("'Deploy wi...' is bad", [prompt])).toBe("'[redacted]...' is bad");
  expect(scrub("'...ll anyone' is bad", [prompt])).toBe("'...[redacted]' is bad");
  expect(scrub("near 'sk-live-0123456'", [prompt])).toBe("near '[redacted]'");
});

it("leaves a message readable beside short values and URLs", () => {
  expect(scrub("Field 'e' needs https:// here", ["e", "", " ", "https://example.com"])).toBe(
    "Field '[redacted]' needs https:// here",
  );
});

it("spares enumerations and the names of tools and servers, except where the user chooses the keys", () => {
  const body = {
    name: "secret1",
    mcp_servers: [{ type: "url", name: "github", url: "secret2" }],
    tools: [
      { type: "mcp_toolset", mcp_server_name: "github", configs: [{ name: "merge_pr" }] },
      { enabled_tools: ["Read"], disallowed_tools: ["Bash"] },
      { name: "lookup", input_schema: { type: "secret3", tools: [{ name: "secret4" }] } },
    ],
    metadata: { type: "secret5" },
  };
  const spared = "url github mcp_toolset merge_pr Read Bash lookup";
  expect(scrub(`${spared} secret1 secret2 secret3 secret4 secret5`, confidentialIn(body))).toBe(
    spared + " [redacted]".repeat(5),
  );
});
