#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { errorMessage } from "../core/errors";
import { EXIT, printError } from "./output";
import { register as apply } from "./subcommands/apply";
import { register as audit } from "./subcommands/audit";
import { register as catalog } from "./subcommands/catalog";
import { register as diff } from "./subcommands/diff";
import { register as doctor } from "./subcommands/doctor";
import { register as drift } from "./subcommands/drift";
import { register as emulator } from "./subcommands/emulator";
import { register as history } from "./subcommands/history";
import { register as importAgents } from "./subcommands/import";
import { register as init } from "./subcommands/init";
import { register as logs } from "./subcommands/logs";
import { register as plan } from "./subcommands/plan";
import { register as revoke } from "./subcommands/revoke";
import { register as run } from "./subcommands/run";
import { register as status } from "./subcommands/status";
import { register as test } from "./subcommands/test";
import { register as validate } from "./subcommands/validate";

// A command's module only declares the command. What it needs is loaded when it runs, so that each one starts quickly.

const manifest = readFileSync(require.resolve("../../package.json"), "utf8");

const program = new Command("pulumi-qoder")
  .description("Reviews, applies and watches Qoder agents that a Pulumi stack declares.")
  .version((JSON.parse(manifest) as { version: string }).version)
  // Without this, the program would take the `--version` of `run` for its own.
  .enablePositionalOptions()
  .showHelpAfterError("Add --help to see the usage.")
  .addHelpText("after", "\nExit codes: 0 clean or done, 1 error, 2 changes or drift, 3 stopped by a gate.");

init(program);
plan(program);
apply(program);
test(program);
run(program);
logs(program);
status(program);
diff(program);
drift(program);
audit(program);
revoke(program);
importAgents(program);
history(program);
validate(program);
catalog(program);
doctor(program);
emulator(program);

// A reader such as `head` may close the pipe early. That must not stop a run that is writing to the service.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

program.parseAsync().catch(async (error: unknown) => {
  process.exitCode = EXIT.error;
  const [{ loadMasker }, { environmentSecrets }] = await Promise.all([
    import("../core/secret-texts.js"),
    import("../pipeline/engine/secrets.js"),
  ]);
  printError((await loadMasker(environmentSecrets(process.env)))(errorMessage(error)));
});
