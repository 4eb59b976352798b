import { onTestFinished } from "vitest";
import { type EmulatorOptions, startEmulator } from "../../provider/emulator";

/** An emulator for one test, and plain HTTP calls to it. */
export async function start(options?: EmulatorOptions) {
  const cloud = await startEmulator(options);
  onTestFinished(() => cloud.close());

  async function call(method: string, path: string, body?: unknown, headers = {}) {
    const reply = await fetch(path.startsWith("http") ? path : cloud.baseUrl + path, {
      method,
      headers: { authorization: `Bearer ${cloud.token}`, ...headers },
      body: body instanceof FormData || typeof body === "string" ? body : JSON.stringify(body),
    });
    const isJson = reply.headers.get("content-type")?.includes("json");
    return {
      status: reply.status,
      headers: reply.headers,
      body: (await (isJson ? reply.json() : reply.text())) as any,
    };
  }

  return {
    cloud,
    call,
    get: (path: string, headers = {}) => call("GET", path, undefined, headers),
    post: (path: string, body?: unknown, headers = {}) => call("POST", path, body, headers),
  };
}

/** A reply as `<status> <message>`, to match in one assertion. */
export const verdict = ({ status, body }: { status: number; body: any }) => `${status} ${body.error?.message}`;

export const minimal = { name: "reviewer", model: "ultimate" };
export const builtIn = (fields = {}) => ({ type: "agent_toolset_20260401", ...fields });
export const skillFiles = (text = "Be brief.", name = "review") => ({
  [`${name}/SKILL.md`]: `---\nname: ${name}\ndescription: Reviews code.\n---\n${text}\n`,
});
export const hello = [{ type: "user.message", content: [{ type: "text", text: "Hello" }] }];
