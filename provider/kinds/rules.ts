import type { JsonObject } from "../core/json";
import * as Agent from "./agent/schema";
import * as Credential from "./credential/schema";
import * as Deployment from "./deployment/schema";
import * as Environment from "./environment/schema";
import * as File from "./file/schema";
import type { Fault, InputRules, Kind, RuleContext } from "./kind";
import * as MemoryStore from "./memory-store/schema";
import * as Memory from "./memory/schema";
import * as Skill from "./skill/schema";
import { validate } from "./validate";
import * as Vault from "./vault/schema";

/** Each kind's validation, by its type. Importing this module loads zod. */
export const rules: Record<string, InputRules> = {
  Agent,
  Credential,
  Deployment,
  Environment,
  File,
  Memory,
  MemoryStore,
  Skill,
  Vault,
};

export function rulesOf({ type }: Kind): InputRules {
  const found = rules[type];
  if (!found) throw new Error(`kinds/rules.ts does not list ${type}.`);
  return found;
}

/** Finds every fault in a program's arguments. */
export const findFaults = (kind: Kind, args: JsonObject, context: RuleContext): Fault[] =>
  validate(kind, rulesOf(kind), args, context);
