// Compares what two stacks last applied. Ids and version numbers belong to one account, so they are replaced first.
import { knownCapabilities, summarize } from "../../access/review";
import { compareCapabilities } from "../../access/tools/capabilities";
import type { Spec } from "../../core/fields";
import { sortedBy } from "../../core/json";
import { type Masker, withMasking } from "../../core/secret-texts";
import { currentVersion, pinsIn } from "../../kinds/references";
import { CAPABILITIES, leavesBetween } from "../../records/leaves";
import { substitute } from "../../records/placeholders";
import { redactor, type Secrecy, secrecyOf } from "../../records/redact";
import { secretFields } from "../../state/record";
import type { Engine } from "../engine/engine";
import { reportSecrets } from "../engine/secrets";
import { type ManagedResource, readResources, stackObject } from "../engine/state";
import type { DiffReport, StackDifference } from "../inspect-types";
import { maskValues } from "../plan/masking";
import { isProse } from "../plan/value-lines";
import { describeValues, flatten } from "../report/values";
import type { ResourceName } from "../types";

/** What a pin reads if it names the version that its own stack last deployed. */
const CURRENT = "current";

interface DeployedObject extends ManagedResource {
  address: string;
  /** The applied spec, with nothing in it that only one account has. */
  spec: Spec;
}

interface Side {
  stack: string;
  /** By the part of the URN that names neither the stack nor the project. */
  objects: Map<string, DeployedObject>;
  others: ResourceName[];
  secrets: string[];
  warnings: string[];
}

/** It reads each stack's state and config. It runs no program, and sends no request to Qoder. */
export async function runDiff(first: Engine, second: Engine): Promise<DiffReport> {
  const [from, to] = await Promise.all([readSide(first), readSide(second)]);
  return withMasking([...from.secrets, ...to.secrets], (mask) => Promise.resolve(compareSides(from, to, mask)));
}

async function readSide(engine: Engine): Promise<Side> {
  const [stack, state, secrets] = await Promise.all([engine.stackName(), engine.exportState(), reportSecrets(engine)]);
  const { managed, others } = readResources(state);
  const byId = new Map(managed.map((each) => [each.prior.id, each]));
  const addresses = Object.fromEntries(managed.map((each) => [each.prior.id, stackObject(each).address]));
  const warnings: string[] = [];

  const objects = managed.map((each): [string, DeployedObject] => {
    const address = addresses[each.prior.id]!;
    const spec = structuredClone(each.applied.spec);
    for (const { id, pin, versionKey } of pinsIn(each.kind, spec)) {
      const target = byId.get(id);
      if (!target || pin[versionKey] === undefined || pin[versionKey] === "latest") continue;
      if (pin[versionKey] === currentVersion(target.kind, target.prior)) pin[versionKey] = CURRENT;
      else
        warnings.push(
          `In ${stack}, ${address} pins an older version of ${addresses[id]}, whose content is not compared.`,
        );
    }
    const key = each.resource.urn.split("::").slice(2).join("::");
    return [key, { ...each, address, spec: substitute(spec, addresses) }];
  });
  return { stack, objects: new Map(objects), others, secrets, warnings };
}

function compareSides(from: Side, to: Side, mask: Masker): DiffReport {
  const keys = [...new Set([...from.objects.keys(), ...to.objects.keys()])];
  const differences = keys.flatMap((key): StackDifference[] => {
    const [first, second] = [from.objects.get(key), to.objects.get(key)];
    const { address, kind, resource } = (first ?? second)!;
    const named = { address, type: kind.type, name: resource.name };
    if (first && second) {
      const details = compareObjects(first, second, mask);
      return details.leaves.length > 0 ? [{ ...named, onlyIn: null, ...details }] : [];
    }
    const onlyIn = first ? from.stack : to.stack;
    return [{ ...named, onlyIn, capabilities: [], leaves: [], lines: [`is only in ${onlyIn}`], texts: [] }];
  });
  return {
    ...{ format: 1, report: "diff", from: from.stack, to: to.stack },
    differs: differences.length > 0,
    differences: sortedBy(differences, ({ address }) => address),
    same: keys.length - differences.length,
    unchecked: [...from.others, ...to.others],
    warnings: [...from.warnings, ...to.warnings],
  };
}

function compareObjects(
  first: DeployedObject,
  second: DeployedObject,
  mask: Masker,
): Pick<StackDifference, "capabilities" | "leaves" | "lines" | "texts"> {
  const { kind } = first;
  const redact = redactor(kind, sharedSecrecy(first, second));
  const isCompared = ({ path: [name = ""] }: { path: string[] }): boolean => !kind.fields[name]?.recordedOnly;
  const leaves = maskValues(leavesBetween(kind, redact(first.spec), redact(second.spec)).filter(isCompared), mask);
  const capabilities = compareCapabilities(knownCapabilities(kind, first.spec), knownCapabilities(kind, second.spec));

  const values = leaves.filter(({ path }) => path[0] !== CAPABILITIES);
  // A hash of the content says nothing to a reader.
  const isHash = ({ path }: { path: string[] }): boolean => path[0] === "contentHash";
  const parts = values.filter((leaf) => !isHash(leaf)).flatMap(flatten);
  const { lines, texts } = describeValues(parts.map((part) => ({ ...part, isProse: isProse(kind, part) })));
  const all = [summarize({ capabilities }), values.some(isHash) ? "has other content" : "", ...lines].filter(Boolean);
  const summary = `has another ${texts.map(({ field }) => field).join(", ")}`;
  return { capabilities, leaves, lines: all.length > 0 ? all : [summary], texts };
}

/** A value is plain only if one stack gave it as a plain value, and neither gave it as a secret. */
function sharedSecrecy(first: DeployedObject, second: DeployedObject): Secrecy {
  const marked = [...first.secretFields, ...second.secretFields];
  // A field that only the engine marks, as `additionalSecretOutputs` does, has no plain part.
  const whole = [first, second].flatMap((it) =>
    it.secretFields.filter((field) => !secretFields(it.applied.header).includes(field)),
  );
  const [one, other] = [first, second].map(({ applied, spec }) => ({ ...applied, spec }));
  const swapped = secrecyOf(first.kind, { declared: other!, applied: one }, marked, whole);
  return new Map(
    [...secrecyOf(first.kind, { declared: one!, applied: other }, marked, whole)].map(([field, plain]) => [
      field,
      new Set([...plain].filter((json) => swapped.get(field)?.has(json))),
    ]),
  );
}
