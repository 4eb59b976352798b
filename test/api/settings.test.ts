import { describe, expect, it } from "vitest";
import { QoderClient } from "../../provider/api/client";
import { path } from "../../provider/api/request";
import { resolveSettings } from "../../provider/api/settings";

const resolve = (config = {}, env = {}) => resolveSettings((key) => config[key], env);
const GLOBAL = "https://api.qoder.com/api/v1/cloud";
const CN = "https://api.qoder.com.cn/api/v1/cloud";

describe("settings", () => {
  it("has defaults, and takes empty variables as unset", () => {
    expect(resolve({}, { QODER_ACCESS_TOKEN: "", QODER_BASE_URL: " ", QODER_DIALECT: "" })).toEqual({
      baseUrl: GLOBAL,
      dialect: "merge",
      credential: undefined,
      catalogUrl: "https://app.snorbe.deskrex.ai/api/v1",
      timeoutSeconds: 30,
      extraBuiltInTools: [],
      betaHeaders: [],
    });
  });

  it("picks the first credential, configured ones before any from the environment", () => {
    const order = ["qoder:token", "qoder:serviceAccountKey", "QODER_ACCESS_TOKEN", "QODER_PAT", "QODER_SA_KEY"];
    const chosen = order.map((_, first) => {
      const given = Object.fromEntries(order.slice(first).map((name) => [name, "secret"]));
      return resolveSettings((key) => given[`qoder:${key}`], given).credential?.source;
    });
    expect(chosen).toEqual(order);
  });

  it.for([
    [{ baseUrl: "HTTPS://Gateway.example.com:443/v1//", region: "cn" }, {}, "https://gateway.example.com/v1"],
    [{ region: "cn" }, { QODER_BASE_URL: "not even a URL" }, CN],
    [{}, { QODER_BASE_URL: "http://localhost:1/", QODER_REGION: "cn" }, "http://localhost:1"],
    [{}, { QODER_BASE_URL: "http://[::1]:1" }, "http://[::1]:1"],
    [{}, { QODER_REGION: "cn" }, CN],
  ] as const)("finds the address in %j and %j", ([config, env, baseUrl]) => {
    expect(resolve(config, env).baseUrl).toBe(baseUrl);
  });

  it.for([
    [{}, {}, "https://openapi.qoder.sh"],
    [{ baseUrl: CN }, {}, "https://openapi.qoder.com.cn"],
    [{ region: "cn" }, { QODER_OPENAPI_BASE_URL: "https://stray.example.com" }, "https://openapi.qoder.com.cn"],
    [{}, { QODER_OPENAPI_BASE_URL: "https://auth.example.com/" }, "https://auth.example.com"],
    [{ authUrl: "https://auth.example.com", region: "cn" }, {}, "https://auth.example.com"],
  ] as const)("finds the exchange in %j and %j", ([config, env, authUrl]) => {
    expect(resolve({ serviceAccountKey: "key", ...config }, env).credential).toMatchObject({ authUrl });
  });

  it("reads values as Pulumi and shells deliver them", () => {
    const config = { token: "\ufeffpt-1\r\n", timeoutSeconds: "2.5", betaHeaders: '["a-1"]', extraBuiltInTools: ["X"] };
    expect(resolve(config)).toMatchObject({
      credential: { token: "pt-1" },
      timeoutSeconds: 2.5,
      betaHeaders: ["a-1"],
      extraBuiltInTools: ["X"],
    });
  });

  it.for([
    ["token", "pt-canary\nsecond-line", "cannot be sent in a header"],
    ["token", "Bearer pt-canary", 'without "Bearer"'],
    ["serviceAccountKey", "canary\u2026", "cannot be sent in a header"],
    ["baseUrl", "pt-canary", "whole URL"],
    ["baseUrl", "https://me:canary@example.com", "password"],
    ["baseUrl", "https://example.com?key=canary", "query"],
    ["baseUrl", "http://canary.example.com", "unencrypted"],
    ["baseUrl", "http://127.0.0.1.canary.example.com", "unencrypted"],
    ["catalogUrl", "ftp://canary.example.com", "whole URL"],
    ["region", "canary", '"global" or "cn"'],
    ["dialect", "canary", '"merge" or "replace"'],
    ["timeoutSeconds", "0", "above 0"],
    ["timeoutSeconds", "30canary", "above 0"],
    ["betaHeaders", "canary", "--path"],
    ["betaHeaders", ["canary\r\nx: y"], "list of names"],
  ] as const)("refuses %s = %j by name, without repeating it", ([key, value, remedy]) => {
    const attempt = () => resolve({ [key]: value });
    expect(attempt).toThrow(`qoder:${key} `);
    expect(attempt).toThrow(remedy);
    expect(attempt).toThrow(/^(?!.*canary)/s);
  });

  it("fingerprints the address and the credential, and nothing else", () => {
    const fingerprint = (config) => new QoderClient(resolve({ token: "pt-1", ...config })).fingerprint();
    expect(fingerprint({ baseUrl: `${GLOBAL}/`, dialect: "replace", timeoutSeconds: 5 })).toBe(fingerprint({}));
    const others = [{}, { token: "pt-2" }, { region: "cn" }, { token: "", serviceAccountKey: "key" }];
    expect(new Set(others.map(fingerprint)).size).toBe(4);
  });
});

describe("path", () => {
  it("keeps each value in one segment", () => {
    expect(path`/agents/${"a/../b?c#%2e"}/versions/${3}`).toBe("/agents/a%2F..%2Fb%3Fc%23%252e/versions/3");
  });

  it.for(["", ".", ".."])("refuses %j", (id) => {
    expect(() => path`/agents/${id}`).toThrow("is not an id");
  });
});
