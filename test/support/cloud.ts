import { afterAll, beforeAll, beforeEach } from "vitest";
import { type Emulator, type EmulatorOptions, startEmulator } from "../../provider/emulator";

/** One emulator for a file or a `describe`, emptied before each test. `assign` gets it once it has started. */
export function useCloud(assign: (cloud: Emulator) => void, options?: EmulatorOptions) {
  let cloud: Emulator;
  beforeAll(async () => assign((cloud = await startEmulator(options))));
  beforeEach(() => cloud.reset());
  afterAll(() => cloud.close());
}

/** The built-in toolset that grants just these, in the wire shape. */
export const wireTools = (...names: string[]) => [{ type: "agent_toolset_20260401", enabled_tools: names }];

/** The same as an argument. */
export const allowing = (...names: string[]) => [{ type: "agent_toolset_20260401", enabledTools: names }];

/** Matches the requests that update an agent, in either dialect. */
export const updates = (cloud: Emulator) => ({
  method: cloud.env.QODER_DIALECT === "replace" ? "PUT" : "POST",
  path: /^\/agents\/[^/]+$/,
});
