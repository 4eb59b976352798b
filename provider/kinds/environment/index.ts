import { known, type Planned } from "../../core/fields";
import type { Kind, Spell } from "../kind";
import { buildSpec, reshaped, sortedNames } from "../normalize";
import { findDuplicates, warnIfOnlyAPath } from "../warnings";
import { changedFields, toCamel, toSnake, usualRoutes, type Wire } from "../wire";
import { definition, type EnvironmentSpec, fields } from "./definition";
import { node } from "./node";
import { sendUpdate } from "./update";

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

/** By package manager, the form of an entry that pins one exact version. The first group is the package's name. */
const PINS = { apt: /^([^=]+)=/, npm: /^(.[^@]*)@\d+\.\d+\.\d+$/, pip: /^([\w.-]+) *==[^;*]+$/ };

export function warnings(
  spec: Planned<EnvironmentSpec>,
  secret: readonly string[],
  _args?: unknown,
  spell: Spell = String,
): string[] {
  const { type, setupScript, startupScript, packages } = known(spec.config) ?? {};
  const pinnedTwice = Object.entries(PINS).flatMap(([manager, pin]) => {
    const entries = known(known(packages)?.[manager as keyof typeof PINS]) ?? [];
    const names = entries.map((entry) => pin.exec(entry)?.[1]?.toLowerCase() ?? "");
    return findDuplicates(names).map(([index]) => {
      const name = secret.includes("config") ? "a package" : names[index];
      return `config.packages.${manager} pins ${name} to two versions, and a session can have only one. Remove one.`;
    });
  });
  // On a machine of the user's own, a script may well run a file that is there.
  if (type === "self_hosted") return pinnedTwice;
  return [
    ...Object.entries({ setupScript, startupScript })
      // An absolute path, or one with arguments, is a command that is meant to run.
      .filter(([, script = ""]) => !/^[/~$]|\s/.test(script.trim()))
      .flatMap(([key, script]) => warnIfOnlyAPath(`config.${spell(key)}`, script)),
    ...pinnedTwice,
  ];
}
