import fc from "fast-check";
import { expect, it } from "vitest";
import { printable } from "../../provider/core/text";
import { formatReport } from "../../provider/pipeline/report";

const COMMAND = /##(vso|teamcity)?\[|^\s*::|<\{%/im;

it.for(["a ##[set-output name=x]1", "###VSO[task.complete]", "##teamcity[message]", "::error::x", " \u00a0::stop::"])(
  "disarms the runner command in %j",
  (text) => expect(printable(text)).not.toMatch(COMMAND),
);

it.for(["## Heading [1]", "urn:pulumi:dev::test::name", "std::vector", "[::1]"])("leaves %j as it is", (text) => {
  expect(printable(text)).toBe(text);
});

it("prints no command in JSON, which reads back as the same text", () => {
  const texts = fc.string({ unit: fc.constantFrom("#", "##", "[", "vso", "::", " ", "\n", "\\", '"', "<{%", "\x85") });
  const property = fc.property(texts, (text) => {
    const report: any = { [text]: [text] };
    const json = formatReport(report, "json");
    expect(json).not.toMatch(COMMAND);
    expect(JSON.parse(json)).toEqual(report);
    expect(printable(printable(text))).toBe(printable(text));
    expect(printable(text)).not.toMatch(COMMAND);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
