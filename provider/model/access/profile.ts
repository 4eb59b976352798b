// A subject's secrets, data, network and autonomy, in the form that people and queries read.

import { capabilityLevel } from "../permissions/capabilities";
import { cached, memo } from "../memo";
import { type Access, ACCESS_PARTS, type Part, type Source, unknownSources } from "./access";
import { type Grant } from "./grants";
import { ANY_HOST } from "./hosts";
import type { Key } from "./nodes";

export interface HeldSecret {
  /** `variable`, `server` or `repository`. */
  type: string;
  /** The variable's name, or the host of the server or the repository. */
  name: string;
  /** Where it may go. `*` is any host. */
  hosts: string[];
  /** Its vault and its credential, if it is one. */
  path: Key[];
  via: string[];
}

export interface MountedData {
  type: string;
  name: string;
  access: "read" | "write";
  via: string[];
}

export interface Route {
  /** A host or a pattern. `*` is any host. */
  host: string;
  by: "environment" | "tool" | "server" | "tunnel" | "packageManagers" | "default" | "selfHosted";
  /** The tool's or the server's name. */
  name?: string;
  /** Each call waits for approval. */
  asks: boolean;
  /** False where the hosts are not known, and so count as any. */
  certain: boolean;
  via: string[];
}

export interface Profile {
  secrets: HeldSecret[];
  data: MountedData[];
  network: Route[];
  /** The parts that are not wholly known. */
  unknown: Part[];
}

/** The service runs these outside the sandbox, so no environment limits them. */
export const WEB_TOOLS = ["WebFetch", "WebSearch", "browser"];

export const profileOf = cached((access: Access): Profile => ({
  secrets: access.sources.flatMap(secretsIn),
  data: access.sources.flatMap(dataIn),
  network: access.sources.flatMap(routesIn),
  unknown: ACCESS_PARTS.filter((part) => unknownSources(access, part).length > 0),
}));

function secretsIn({ grants, path, via }: Source): HeldSecret[] {
  const secrets = new Map<string, HeldSecret>();
  for (const { code, target, value, name, type = "" } of grants) {
    if (code !== "secret" && code !== "secret-host") continue;
    // A credential has no name of its own, so its vault is all that there is to tell.
    const secret = memo(secrets, target, () => ({ type, name, hosts: [], path, via: via.slice(0, 1) }));
    if (code === "secret-host") secret.hosts.push(value);
  }
  return [...secrets.values()];
}

function dataIn({ grants, via }: Source): MountedData[] {
  const writable = new Set(grants.filter(({ code }) => code === "write").map(({ target }) => target));
  return grants
    .filter(({ code }) => code === "mount")
    .map(({ target, name, type = "" }) => ({ type, name, access: writable.has(target) ? "write" : "read", via }));
}

function routesIn({ capabilities, grants, via }: Source): Route[] {
  const route = (by: Route["by"], rest: Partial<Route>): Route[] => [
    { host: ANY_HOST, by, asks: false, certain: true, via, ...rest },
  ];
  const granted = ({ code, target, value, host }: Grant): Route[] => {
    if (code === "host") return route("environment", { host: value });
    // A server is contacted when a session starts, whatever its tools' levels.
    if (code === "server") return route("server", { host, name: target });
    if (code === "tunnel") return route("tunnel", { certain: false });
    // An environment that allows MCP servers adds no host to those of the agent's own servers.
    return code === "network" && target !== "mcpServers" ? route(target as Route["by"], { certain: false }) : [];
  };
  const tools = WEB_TOOLS.filter((name) => capabilityLevel(capabilities, name) !== "off");
  return [
    ...grants.flatMap(granted),
    ...tools.flatMap((name) => route("tool", { name, asks: capabilityLevel(capabilities, name) === "ask" })),
  ];
}
