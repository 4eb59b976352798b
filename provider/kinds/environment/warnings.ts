import { known, type Planned } from "../../model/fields";
import type { Spell } from "../kind";
import { findDuplicates, warnIfOnlyAPath } from "../warnings";
import type { EnvironmentSpec } from "./definition";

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
