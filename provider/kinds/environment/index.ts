import { buildSpec, reshaped, sortedNames } from "../normalize";
import type { Kind } from "../kind";
import { changedFields, toCamel, toSnake, usualRoutes, type Wire } from "../wire";
import { definition, type EnvironmentSpec, fields } from "./definition";
import { node } from "./node";
import { sendUpdate } from "./update";
import { warnings } from "./warnings";

function toWire({ name, description = "", config }: EnvironmentSpec): Wire<EnvironmentSpec> {
  return { name, description, config: toSnake(config) };
}

export const environment: Kind<EnvironmentSpec> = {
  ...definition,
  noun: "environment",
  idPrefix: "env_",
  inputs: {
    nameField: "name",
    normalize: (args) => buildSpec(fields, { ...args, config: normalizeConfig(args.config) }),
    warnings,
  },
  remote: {
    listReturnsFullObjects: true,
    requiresReplacement: ({ field, leaf }) => field === "config" && (leaf === "type" || leaf === ""),
    parse: ({ name, description, config }) => ({
      spec: { name, description, config: normalizeConfig(toCamel(config)) },
    }),
    ...usualRoutes(() => "/environments", toWire),
    update: (api, live, request) => sendUpdate(api, live, changedFields(toWire(request.next), request)),
  },
  node,
  concurrency: { by: "read-first" },
  removal: { routes: ["archive", "delete"] },
};

function normalizeConfig(config: unknown): unknown {
  return reshaped(config ?? {}, ({ type, packages, setupScript, startupScript, networking }) => ({
    type: type ?? "cloud",
    packages: reshaped(packages, ({ apt, npm, pip }) => ({
      apt: sortedNames(apt),
      npm: sortedNames(npm),
      pip: sortedNames(pip),
    })),
    setupScript,
    startupScript,
    networking: normalizeNetworking(networking),
  }));
}

/** Replies spell out every limit, even for `unrestricted`, where none applies. */
function normalizeNetworking(networking: unknown): unknown {
  return reshaped(networking, ({ type, allowedHosts, allowMcpServers, allowPackageManagers }) =>
    type === "unrestricted"
      ? { type }
      : {
          type,
          allowedHosts: sortedNames(allowedHosts),
          allowMcpServers: allowMcpServers || undefined,
          allowPackageManagers: allowPackageManagers || undefined,
        },
  );
}
