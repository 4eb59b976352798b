import { type Command, Option } from "commander";
import { formatOption } from "../arguments";
import type { CatalogOptions } from "../catalog";
import { addStackOptions } from "../context";

const HELP = `
A server's token is in QODER_MCP_TOKEN_<NAME>: the name in upper case, with _ for anything but a letter or a digit. It is
sent only over HTTPS or to loopback, and follows no redirect. Once the name is locked, it goes only to the locked origin.
No tool is called, and your Qoder credential is sent to no server.

A server must give its whole list within qoder:timeoutSeconds (30), and in at most 2,000 tools, 200 pages and 16 MB.
One that cannot be read is exit 1, and keeps its entry in the lock.

Examples:
  pulumi-qoder catalog --update
  pulumi-qoder catalog --check --stack production --format markdown
  pulumi-qoder catalog --update --trust github`;

export function register(program: Command): void {
  const command = program
    .command("catalog")
    .summary("list the tools that agents can be given, and pin other people's lists in qoder.lock.json")
    .description(
      "Lists the built-in tools, Snorbe's, and those of each locked MCP server. With qoder.lock.json beside " +
        "Pulumi.yaml, a preview refuses a tool name that its server lacks, and spells out mcp:<server>/*.",
    )
    .argument("[server...]", "work only on the MCP servers with these names")
    .option("--update", "ask each server of the files and of the stack's state for its tools, and write the lock")
    .addOption(
      new Option("--check", "ask the locked servers, and exit with 2 if a list has changed").conflicts("update"),
    )
    .option(
      "--trust <server>",
      "with --update, accept this server's new origin and send its token there; may be repeated",
      (name: string, earlier: string[] = []) => [...earlier, name],
    )
    .option("--files <path...>", "the files or folders that declare agents (default: qoder, if it exists)")
    .addOption(formatOption("markdown", "json"))
    .addHelpText("after", HELP);
  addStackOptions(command).action(async (servers: string[], options: CatalogOptions) => {
    const { runCatalog } = await import("../catalog.js");
    await runCatalog(servers, options);
  });
}
