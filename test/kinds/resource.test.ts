import * as pulumi from "@pulumi/pulumi";
import { beforeAll, expect, it } from "vitest";
import { Agent } from "../../provider";

beforeAll(() =>
  pulumi.runtime.setMocks({ newResource: ({ name, inputs }) => ({ id: name, state: inputs }), call: () => ({}) }),
);

it("leaves the length of stack traces as it was, and a failing transformation its own frame", () => {
  const { stackTraceLimit } = Error;
  new Agent("fine", { model: "auto" });
  expect(Error.stackTraceLimit).toBe(stackTraceLimit);

  function faulty(): never {
    throw new Error("no");
  }
  expect(() => new Agent("failing", { model: "auto" }, { transformations: [faulty] })).toThrow(
    expect.objectContaining({ stack: expect.stringContaining("at faulty") }),
  );
  expect(Error.stackTraceLimit).toBe(stackTraceLimit);
});
