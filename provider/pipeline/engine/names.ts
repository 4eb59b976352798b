import { UserError } from "../../core/errors";
import { TYPE_PREFIX } from "../../core/pulumi";
import { findKind } from "../../kinds";
import type { Kind } from "../../kinds/kind";
import type { ResourceName } from "../types";

/** Returns nothing for another provider's resource. */
export function findKindByType(type: string): Kind | undefined {
  if (!type.startsWith(TYPE_PREFIX)) return undefined;
  const kind = findKind(type.slice(TYPE_PREFIX.length));
  if (kind) return kind;
  throw new UserError(`This release of pulumi-qoder does not know ${type}. Run the one that the program uses.`);
}

/** A URN is `urn:pulumi:<stack>::<project>::<types>::<name>`, and the name may contain `::` too. */
export function resourceName({ urn, type }: { urn: string; type: string }): ResourceName {
  return { urn, type: findKindByType(type)?.type ?? type, name: urn.split("::").slice(3).join("::") };
}

export const stackInUrn = (urn: string): string => urn.slice("urn:pulumi:".length, urn.indexOf("::"));

/** The stack itself and its default providers, which no program declares. */
export const isImplicit = ({ urn, type }: { urn: string; type: string }): boolean =>
  type === "pulumi:pulumi:Stack" || (type.startsWith("pulumi:providers:") && /::default(_[^:]*)?$/.test(urn));
