import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { checkOptions } from "../model/options";
import { createConsole } from "./console";
import { serve, State } from "./http/gateway";
import { bases } from "./http/router";
import { FAULT, NUMBER, SETTINGS } from "./options";
import { Account } from "./store/account";
import type { Emulator, EmulatorOptions } from "./types";

export type { Emulator, EmulatorConsole, EmulatorOptions, Fault, LoggedRequest, ToolAccess, ToolCall } from "./types";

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
