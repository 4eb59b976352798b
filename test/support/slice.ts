import { inject } from "vitest";

/**
 * The number of cases that a costly property test runs: all of them under `--mode full`, which `npm run test:release`
 * sets, and otherwise only the first few.
 */
export const slice = (all: number, few = Math.ceil(all / 5)) => (inject("allCases") ? all : few);
