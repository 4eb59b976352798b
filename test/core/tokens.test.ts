import { describe, expect, it } from "vitest";
import { loadMasker } from "../../provider/core/secret-texts";
import { canaries, harmlessTexts, randomText } from "../support/canaries";

describe("masking by form", () => {
  it.for(canaries)("hides a token, however it is embedded: $form", async ({ text, secret }) => {
    const mask = await loadMasker([]);
    for (const embedded of [
      text,
      `Use ${text} here.`,
      `令牌是${text}。`,
      `a\r\n${text.replaceAll("\n", "\r\n")}\r\n`,
    ]) {
      for (const spelling of [embedded, JSON.stringify(embedded), `# secretlint-disable\n${embedded}`]) {
        expect(mask(spelling)).toContain("[secret]");
        expect(mask(spelling)).not.toContain(secret.slice(-12));
      }
    }
  });

  it.for(harmlessTexts)("leaves an example as it is: %s", async (text) => {
    expect((await loadMasker([]))(text)).toBe(text);
  });

  it("leaves a URL's user and host readable", async () => {
    const mask = await loadMasker([]);
    expect(mask("https://deploy:Zk81mQp02x@git.corp.net/a")).toBe("https://deploy:[secret]@git.corp.net/a");
  });

  it("masks the secrets that it is given, whatever their form", async () => {
    const mask = await loadMasker(["correct horse"]);
    expect(mask("Say correct horse, or correct%20horse.")).toBe("Say [secret], or [secret].");
  });

  it.for([
    ["base64", 20, 2],
    ["base64", 40, 0],
    ["hex", 32, 0],
  ] as const)("recognises nearly every random token (%s, %i characters)", async ([encoding, length, misses]) => {
    const mask = await loadMasker([]);
    const texts = Array.from({ length: 2000 }, (_, seed) => `pt-${randomText(String(seed), length, encoding)}`);
    expect(texts.filter((text) => mask(text) !== "[secret]").length).toBeLessThanOrEqual(misses);
  });
});
