/**
 * `pulumi-qoder/testing` serves Qoder's API, its token exchange and Snorbe's catalog on loopback. It follows the vendors'
 * documentation, shares no code with the provider, and has not been compared with the live services. Where that
 * documentation leaves a behaviour open, a setting selects the other answer. Where it is silent:
 *
 * | Case | The emulator |
 * | --- | --- |
 * | An agent update that changes nothing | Adds a version |
 * | Updating anything archived, or a memory in an archived store; unpausing an active deployment | 409 |
 * | Two live deployments of one name | 409. Other kinds' names may repeat |
 * | A `model` object without `context_window` | Fills in the model's default |
 * | A roster or a deployment that names something missing | 400 |
 * | Changing a credential's `type`, `mcp_server_url` or `secret_name` | 400 |
 * | Deleting a vault | Deletes its credentials |
 * | A deployment's `environment_variables` | Come back sorted |
 * | An MCP server without a toolset | All its tools run |
 * | A cron expression | Takes numbers, names, ranges, steps and lists. `H`, `L`, `W`, `#`, `?` and a date that never comes are 400 |
 * | A bucket that is sent with the masked `credential` of a reply | Stores it in place of the real one |
 * | A pattern in `allowed_hosts` | Admits nothing |
 * | A skill uploaded as a zip | Keeps its file modes |
 * | A session that waits for a confirmation | Is `idle`, refuses messages with 409, and can be canceled |
 * | Archiving a session during a turn | Succeeds, and does not stop the turn |
 * | Sending to, updating or canceling an archived or terminated session | 409 |
 * | A message after the budget is spent | 400 |
 * | A run whose session cannot be created | Is recorded with an `error` and no `session_id` |
 * | A memory's `metadata` in an update | Is merged by key |
 *
 * It executes no tool, contacts no MCP server and fires no schedule. It lacks event streams, dreams, a session's resource
 * routes, OAuth flows, Forward apart from `GET /templates`, Qoder's own MCP server and skills, regions, quotas and billing.
 * For kinds other than agents, the `replace` dialect only answers creates with 201, drops `next_page` from lists, and
 * takes PUT for environments.
 *
 * @packageDocumentation
 */
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { checkOptions } from "../core/options";
import { createConsole } from "./console";
import { serve, State } from "./http/gateway";
import { bases } from "./http/router";
import { FAULT, NUMBER, SETTINGS } from "./options";
import { Account } from "./store/account";
import type { Emulator, EmulatorOptions } from "./types";

export type { Emulator, EmulatorConsole, EmulatorOptions, Fault, LoggedRequest, ToolAccess, ToolCall } from "./types";
export type { ModelAgent, ModelTurn } from "./types";

/**
 * Serves Qoder's API and Snorbe's catalog on loopback, from memory.
 *
 * @example
 * const cloud = await startEmulator();
 * const stack = await LocalWorkspace.createOrSelectStack({ stackName: "test", workDir }, { envVars: cloud.env });
 * await stack.up();
 * console.log(cloud.agents());
 * await cloud.close();
 */
export async function startEmulator(options: EmulatorOptions = {}): Promise<Emulator> {
  checkOptions("startEmulator", options, { port: NUMBER, ...SETTINGS });
  const { port = 0, ...initialSettings } = options;
  let state = new State(initialSettings);
  const settings = (): State["settings"] => state.settings;

  // Only the client closes an idle connection, so that none is reset just as it is reused.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    // This fails if the client goes away before it has sent its whole body.
    serve(state, request, response).catch(() => response.destroy());
  });
  await once(server.listen(port, "127.0.0.1"), "listening");

  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const addresses = { baseUrl: origin + bases.qoder, authUrl: origin, catalogUrl: origin + bases.snorbe };
  const token = "pt-emulator-token";
  const close = (): Promise<void> =>
    new Promise((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });

  return {
    ...addresses,
    ...createConsole(() => state.auth.defaultAccount, settings),
    token,
    get env() {
      return {
        QODER_BASE_URL: addresses.baseUrl,
        QODER_ACCESS_TOKEN: token,
        QODER_DIALECT: state.settings.dialect ?? "merge",
        QODER_OPENAPI_BASE_URL: addresses.authUrl,
        SNORBE_BASE_URL: addresses.catalogUrl,
      };
    },
    configure(changes) {
      checkOptions("configure", changes, SETTINGS);
      state.settings = { ...state.settings, ...changes };
    },

    get requests() {
      return state.log.map(({ request }) => request);
    },
    get writes() {
      return state.log.flatMap(({ request, isWrite }) => (isWrite ? [request] : []));
    },
    clearRequests: () => void (state.log = []),

    addAccount(credential) {
      const account = new Account();
      state.auth.otherAccounts.set(credential, account);
      return createConsole(() => account, settings);
    },
    revokeToken: (credential) => void state.auth.revoked.add(credential),
    addServiceAccountKey: (key) => void state.auth.serviceKeys.add(key),
    expireServiceTokens: () => state.auth.serviceTokens.clear(),

    setCatalog: (tools) => void (state.catalog = structuredClone(tools)),

    beforeNextWrite(action) {
      state.faults.add({ before: async (request) => void (await action(request)) }, { writesOnly: true });
    },
    fault(fault) {
      checkOptions("fault", fault, FAULT);
      return state.faults.add(fault);
    },
    clearFaults: () => state.faults.pending.clear(),

    reset: () => void (state = new State(initialSettings)),
    close,
    [Symbol.asyncDispose]: close,
  };
}
