import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** The tests in this folder start the real Pulumi CLI. */
const onTheEngine = (name: string, env: Record<string, string> = {}) => ({
  extends: true as const,
  test: {
    name,
    env,
    include: [`test/${name}/**/*.test.ts`],
    globalSetup: "test/support/global-setup.ts",
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});

/** The files whose property tests `npm test` runs only in part. */
const slicedTests = () =>
  readdirSync("test", { recursive: true, encoding: "utf8" })
    .map((file) => `test/${file}`)
    .filter((file) => file.endsWith(".test.ts") && readFileSync(file, "utf8").includes("/support/slice"));

export default defineConfig(({ mode }) => ({
  test: {
    // The default leaves a core idle, which on two cores is half of them.
    maxWorkers: availableParallelism(),
    setupFiles: "test/support/each-file.ts",
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: mode === "full" ? slicedTests() : ["test/**/*.test.ts"],
          exclude: ["test/{engine,release}/**"],
          provide: { allCases: mode === "full" },
          // Loading the provider and its libraries again for each file would cost more than most files' tests.
          isolate: false,
          testTimeout: 60_000,
        },
      },
      onTheEngine("engine"),
      onTheEngine("release", { TEST_UNPATCHED_SDK: "true" }),
    ],
  },
}));
