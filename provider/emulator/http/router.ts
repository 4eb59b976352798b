import { unescape } from "node:querystring";
import { listTemplates } from "../kinds/templates";
import type { Account } from "../store/account";
import { forbidden, notFound } from "../store/errors";
import type { EmulatorSettings } from "../types";
import type { Auth } from "./auth";
import { jsonReply, Reply } from "./reply";
import { methodNotAllowed, type Received, routes as objectRoutes } from "./routes";
import { sessionRoutes } from "./session-routes";

/** The services share one origin: Qoder's two APIs, its token exchange, and Snorbe's catalog. */
export const bases = { qoder: "/api/v1/cloud", forward: "/api/v1/forward", auth: "/api/v1", snorbe: "/snorbe/api/v1" };

export interface Services {
  auth: Auth;
  settings: EmulatorSettings;
  catalog: object[];
}

// This reply has no envelope, so that a wrong address does not look like a deleted object.
const unknownPath = new Reply(404, "text/plain", "404 page not found");

const qoderRoutes = Object.entries({ ...objectRoutes, ...sessionRoutes }).map(([route, handler]) => {
  const [method, path] = route.split(" ") as [string, string];
  const pattern = RegExp(`^${path.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`);
  return { method, segments: path.split("/"), pattern, handler };
});

/** Handles a request whose `path` is below `base`. A refusal is thrown. */
export function route({ auth, settings, catalog }: Services, base: string, request: Received): Reply {
  const { method, path, headers } = request;
  const token = /^Bearer (\S+)$/.exec(headers.authorization ?? "")?.[1];
  if (base === bases.snorbe && method === "GET" && path === "/agent/tools") return jsonReply({ tools: catalog });
  if (base === bases.auth && method === "POST" && path === "/serviceToken/exchange") {
    return jsonReply(auth.exchange(token, request.json, settings));
  }
  const isForward = base === bases.forward && !settings.noForward;
  if (base !== bases.qoder && !isForward) return unknownPath;
  if (token === undefined) {
    // Qoder's gateway answers this one itself, without the envelope.
    return jsonReply({ code: "TOKEN_INVALID", message: "missing authorization token", timestamp: Date.now() }, 401);
  }

  if (isForward) return routeForward(auth.accountFor(token, "forward.access"), settings, request);

  const own = auth.accountFor(token, "qca.access");
  const workspace = settings.honorWorkspaceHeader ? headers["qoder-workspace-id"] : undefined;
  const account = workspace === undefined ? own : auth.otherAccounts.get(workspace);
  if (!account) throw notFound("Workspace", workspace ?? "");
  const onPath = qoderRoutes.filter(({ pattern }) => pattern.test(path));
  const found = onPath.find((each) => each.method === method) ?? onPath[0];
  if (!found) return unknownPath;
  if (settings.forbiddenCollections?.some((name) => found.segments.includes(name))) throw forbidden();
  if (found.method !== method) methodNotAllowed(request);

  const { id = "", version = "", parentId = "" } = found.pattern.exec(path)?.groups ?? {};
  const parameters = { id: unescape(id), version: unescape(version), parentId: unescape(parentId) };
  const betas = headers["x-qoder-beta"]?.split(",").map((beta) => beta.trim());
  const reply = found.handler({ ...request, ...parameters, account, settings, betas });
  return reply instanceof Reply ? reply : jsonReply(reply);
}

function routeForward(account: Account, settings: EmulatorSettings, { method, path, query }: Received): Reply {
  if (method !== "GET" || path !== "/templates") return unknownPath;
  if (settings.forbiddenCollections?.includes("templates")) throw forbidden();
  return jsonReply(listTemplates(query, { account, settings }));
}
