import * as pulumi from "@pulumi/pulumi";
import { qoderCredentials } from "../../api/settings";
import { UserError } from "../../core/errors";
import { checkOptions, TEXT } from "../../core/options";
import { escapeReservedKeys } from "../../core/reserved-keys";
import { currentCatalogSettings, lookupProvider, PerRun, providerSettings, stackConfig } from "../resources/connection";
import { INVOKE_OPTIONS } from "./source";
import type { LookupOptions } from "./types";

/** One tool of an MCP server. All of it is the server's own text, so trust it no more than the server. */
export interface McpTool {
  /** The name to use in `tools.mcp`. */
  name: string;
  /** What the model reads about the tool. */
  description?: string;
  /** The JSON Schema of its arguments. */
  inputSchema?: Record<string, unknown>;
  /** The server's hints, such as `readOnlyHint`. Nothing enforces them. */
  annotations?: Record<string, unknown>;
  /** Other fields are kept as they came. */
  [field: string]: unknown;
}

/** The tools of one MCP server. */
export interface McpTools {
  /** Every tool, sorted by name. */
  tools: McpTool[];
}

export interface GetMcpToolsArgs {
  /** The server's Streamable HTTP endpoint. No redirect is followed. */
  url: string;
  /** The server's bearer token. It is sent only over HTTPS or to loopback, and must not be your Qoder credential. */
  token?: string;
}

export interface GetMcpToolsOutputArgs {
  /** The server's Streamable HTTP endpoint. No redirect is followed. */
  url: pulumi.Input<string>;
  /** The server's bearer token. It is sent only over HTTPS or to loopback, and must not be your Qoder credential. */
  token?: pulumi.Input<string | undefined>;
}

const lists = new PerRun<Promise<McpTool[]>>();

/**
 * Asks an MCP server for its tools, once per run, in previews too. It calls no tool, and does not read `qoder.lock.json`.
 * The whole list must come within `qoder:timeoutSeconds`, and in at most 2,000 tools, 200 pages and 16 MB.
 *
 * @example
 * const { tools } = await qoder.getMcpTools({ url: "https://mcp.example.com/mcp" });
 * qoder.tools.mcp("crm", { allow: tools.map(({ name }) => name).filter((name) => name.startsWith("get_")) });
 */
export async function getMcpTools(args: GetMcpToolsArgs, opts?: LookupOptions): Promise<McpTools> {
  checkOptions("getMcpTools", args, { url: TEXT, token: TEXT }, "For outputs, use getMcpToolsOutput.");
  checkOptions("getMcpTools", opts ?? {}, INVOKE_OPTIONS);
  const { url, token } = args;
  if (!url) throw new UserError("getMcpTools: Give the server's url.");
  const provider = lookupProvider(opts);
  const settings = provider && (await providerSettings(provider));
  const { timeoutSeconds } = settings ?? currentCatalogSettings();
  const credentials = qoderCredentials(stackConfig, process.env, settings);
  try {
    const tools = await lists.get(JSON.stringify([url, token]), async () => {
      const { listMcpTools } = await import("../../api/mcp.js");
      const given = { token: token?.trim() || undefined, tokenSource: "the argument token" };
      return listMcpTools({ url, ...given, credentials, timeoutSeconds, env: process.env });
    });
    // Each caller gets a copy, so that its edits never reach another.
    return { tools: escapeReservedKeys(structuredClone(tools)) };
  } catch (error) {
    // The URL is left out, since it may be a secret.
    throw error instanceof UserError ? new UserError(`getMcpTools: The server was not read. ${error.message}`) : error;
  }
}

/**
 * `getMcpTools` for arguments that may be outputs, and for programs that cannot `await`. The result never contains the
 * token, so it is not secret even if the token is, and a preview can name the tools.
 */
export function getMcpToolsOutput(args: GetMcpToolsOutputArgs, opts?: LookupOptions): pulumi.Output<McpTools> {
  const token = pulumi.unsecret(pulumi.output(args?.token));
  const settings = pulumi.unsecret(pulumi.output(lookupProvider(opts)?.qoderSettings));
  return pulumi.all([pulumi.output({ ...args, token }), settings]).apply(([known]) => getMcpTools(known, opts));
}
