import { join } from "node:path";
import { restoreWriteOnlyFields } from "../../account/complete";
import type { Spec } from "../../core/fields";
import { isEmpty, type JsonObject, mapValues, omit } from "../../core/json";
import { formatPath, snakeCase } from "../../core/text";
import type { Observed } from "../../kinds/kind";
import { markerStack } from "../../kinds/observe";
import { describeSeen } from "../../state/imported";
import { contentWarnings, textFilesWhere } from "../from-live/content";
import { declarable, hideValues, toFileData, valuesOf } from "../from-live/file-data";
import { type LiveObject, localName, type StackSnapshot, variablePrefix } from "../from-live/folder";
import { followedPins, type Links } from "../from-live/links";
import { allowsVariable, type ContainsSecret, replaceSecrets } from "../from-live/secrets";
import { specWarnings, unsupportedSettingWarnings } from "../from-live/warnings";
import { readDeclaration } from "../load/declaration";
import { entryAt } from "../load/entries";
import { holdsFolders, stemOf } from "../load/layout";
import { withToolForm } from "../load/tool-names";
import { collectFaults, type FileFault, formatFault } from "../yaml/faults";
import { renderYaml } from "../yaml/render";
import { nameOf } from "./addresses";
import type { ImportRequest, Planning } from "./plan";

const UNLINKED: Links = { addressOf: () => undefined, versions: new Map() };

/** Gives the spec that adopts an object with no write. */
function adoptingSpec(live: LiveObject): Spec {
  const { spec } = restoreWriteOnlyFields(live.kind, live, { source: "adopted", spec: live.spec });
  return hideValues(live.kind, declarable(live.kind, spec), () => false);
}

/** Says why an object that has no file must not get one. */
export function whySkipped(
  live: LiveObject,
  request: ImportRequest,
  containsSecret: ContainsSecret,
): string | undefined {
  const { folder, deployed, stateIsUnread } = request;
  const { kind, id, content } = live;
  if (stateIsUnread && live.marker && !otherOwner(live, request)) {
    return "it has this stack's marker, so the stack may manage it already. Run `pulumi-qoder import --account`, which reads the state.";
  }
  const resource = deployed.find((each) => each.id === id);
  const wasImported = [...folder.adoptions].some(
    ([address, it]) => it.id === id && !it.external && stemOf(address) === resource?.name,
  );
  if (resource && !wasImported) {
    return `this stack manages it as ${resource.name}, which has no file in ${folder.directory}.`;
  }
  if (typeof content === "string") return content;
  if (kind.inputs.localContent && !holdsFolders(kind)) return "Qoder does not give a file's content back.";
  if (content && textFilesWhere(content, containsSecret).length > 0) {
    return "its content contains a key, a token or a secret of the stack. Take it out in the console.";
  }
  const { paths } = replaceSecrets(toFileData(kind, adoptingSpec(live), UNLINKED, ""), containsSecret, "");
  if (paths.every(allowsVariable) && !(kind.inputs.nameField && containsSecret(nameOf(live)))) return undefined;
  return "its name or an input_schema contains a key, a token or a secret of the stack. Take it out in the console.";
}

/** Gives the stack that owns the object, if that is not this one. */
export function otherOwner({ marker }: Observed, { project, stack }: StackSnapshot): string | undefined {
  return marker === undefined || markerStack(marker) === `${project}/${stack}` ? undefined : markerStack(marker);
}

/** Adds one object's file to the plan, and gives its data. A skill gets a folder, and a file only if it needs one. */
export function planNewFile(current: LiveObject, planning: Planning): JsonObject {
  const live = planning.older ?? current;
  const { plan, folder, containsSecret, looksSecret } = planning;
  const { kind, id, content } = live;
  const [address = "", links] = [planning.addresses.get(id), planning.linksOf(id)];
  const base = join(folder.directory, localName(folder, address));
  const [path, prefix, spec] = [`${base}.yaml`, variablePrefix(folder, address), adoptingSpec(live)];
  const { data, paths } = replaceSecrets(toFileData(kind, spec, links, prefix), containsSecret, prefix);
  const file = { path, text: renderYaml(withToolForm(undefined, data)), isNew: true };

  const withoutSecrets = (value: unknown): unknown =>
    Array.isArray(value) ? value.filter((entry) => !containsSecret(entry)) : containsSecret(value) ? undefined : value;
  const warnings = [
    ...paths.map(
      (at) =>
        `${formatPath(at)} contains a key, a token or a secret of the stack, so it is a $var. Add it to vars, with the value from the console.`,
    ),
    ...specWarnings(kind, mapValues(spec, withoutSecrets), links, looksSecret),
    ...unsupportedSettingWarnings(live),
  ];
  plan.warnings.push(...warnings.map((line) => `${path}: ${line}`));
  if (typeof content === "object") {
    const nameKey = snakeCase(kind.inputs.nameField ?? "");
    const needsFile = !isEmpty(data[nameKey] === content.name ? omit(data, [nameKey]) : data);
    plan.writes.push({ path: base, files: content.files }, ...(needsFile ? [file] : []));
    plan.warnings.push(...contentWarnings(content, looksSecret).map((line) => `${base}: ${line}`));
  } else {
    const faults: FileFault[] = [];
    collectFaults(faults, () => readDeclaration(entryAt(kind, path), "unknown", file.text));
    plan.writes.push(file);
    plan.warnings.push(...faults.map((fault) => `${formatFault(fault)} Until then, the folder does not deploy.`));
  }

  const oldPins = followedPins(kind, live.spec, links).filter((pin) => pin.version !== links.versions.get(pin.id));
  const pins = Object.fromEntries(oldPins.map((pin) => [pin.address, pin.version]));
  planning.adoptions.set(address, { id, pins, external: false, seen: describeSeen(kind, current) });
  const variables = valuesOf("$var", data);
  const listed = variables.length > 0 ? `, with the variables ${variables.join(", ")}` : "";
  plan.lines.push(`wrote ${content ? base : path} (${id})${listed}`);
  plan.variables.push(...variables);
  plan.counts.written++;
  return data;
}
