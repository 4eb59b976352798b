// A profile is a subject's secrets, data and network, in the form that people and queries read.

import { memo } from "../core/memo";
import { type Access, ACCESS_PARTS, type Source, unknownSources } from "./access";
import type { Grant } from "./grants";
import { ANY_HOST } from "./hosts";
import { targetsOf } from "./nodes";
import type { Profile, Route } from "./profile-types";
import { capabilityLevel } from "./tools/capabilities";

/** The service runs these outside the sandbox, so no environment limits them. */
export const WEB_TOOLS = ["WebFetch", "WebSearch", "browser"];

export const profileOf = (access: Access): Profile => ({
  secrets: access.sources.flatMap(secretsIn),
  data: access.sources.flatMap(dataIn),
  network: access.sources.flatMap(routesIn),
  unknown: ACCESS_PARTS.filter((part) => unknownSources(access, part).length > 0),
});

export function secretsIn({ grants, via }: Pick<Source, "grants" | "via">): Profile["secrets"] {
  const secrets = new Map<string, Profile["secrets"][number]>();
  for (const { code, target, value, name, type = "" } of grants) {
    if (code !== "secret" && code !== "secret-host") continue;
    // A credential has no name of its own, so only its vault is named.
    const secret = memo(secrets, target, () => ({ type, name, hosts: [], via: via.slice(0, 1) }));
    if (code === "secret-host") secret.hosts.push(value);
  }
  return [...secrets.values()];
}

function dataIn({ grants, via }: Source): Profile["data"] {
  const writable = new Set(targetsOf(grants, "write"));
  return grants
    .filter(({ code }) => code === "mount")
    .map(({ target, name, type = "" }) => ({ type, name, access: writable.has(target) ? "write" : "read", via }));
}

export function routesIn({ capabilities, grants, via }: Source): Route[] {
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
