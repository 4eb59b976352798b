import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** The tests in this folder start the real Pulumi CLI. */
const onTheEngine = (name: string) => ({
  extends: true as const,
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    globalSetup: "test/support/global-setup.ts",
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});

export default defineConfig({
  test: {
    // The default leaves a core idle, which on two cores is half of them.
    maxWorkers: availableParallelism(),
    setupFiles: "test/support/each-file.ts",
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/{engine,release}/**"],
          // Loading the provider and its libraries again for each file would cost more than most files' tests.
          isolate: false,
          testTimeout: 60_000,
        },
      },
      onTheEngine("engine"),
      onTheEngine("release"),
    ],
  },
});
