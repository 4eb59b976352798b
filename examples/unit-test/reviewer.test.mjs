// Needs no engine, account or network: node --test
import assert from "node:assert/strict";
import { test } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { createReviewer } from "./reviewer.mjs";

// Mocks stand in for the provider, so outputs echo the arguments. What the provider adds, such as `capabilities`, is
// absent: to test that, deploy to the emulator of `pulumi-qoder/testing`.
await pulumi.runtime.setMocks({
  newResource: ({ name, inputs }) => ({ id: `agent_${name}`, state: inputs }),
  call: ({ inputs }) => inputs,
});

/** @param {import("pulumi-qoder").Agent} agent */
const builtInsOf = (agent) =>
  new Promise((resolve) =>
    agent.tools.apply((tools) => resolve(tools.flatMap((tool) => ("enabledTools" in tool ? tool.enabledTools : [])))),
  );

test("a production reviewer may only read", async () => {
  assert.deepEqual(await builtInsOf(createReviewer("production", { production: true })), ["Read"]);
});

test("a staging reviewer may run commands", async () => {
  assert.ok((await builtInsOf(createReviewer("staging", { production: false }))).includes("Bash"));
});
