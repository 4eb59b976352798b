import { posix } from "node:path";
import { known, type Maybe, type Planned } from "../../core/fields";
import type { Spell } from "../kind";
import { findDuplicates, warnIfOnlyAPath } from "../warnings";
import { type DeploymentSpec, type InitialEvent, type Mount, mountKey } from "./definition";

type MountKeys = Pick<Mount, "fileId" | "memoryStoreId" | "url" | "mountPath" | "instructions">;

export function warnings(
  spec: Planned<DeploymentSpec>,
  _secret?: unknown,
  _args?: unknown,
  spell: Spell = String,
): string[] {
  const mounts = (known(spec.resources) ?? []).map((mount): MountKeys => known(mount) ?? {});
  const pairs = (key: (mount: MountKeys) => string, problem: string): string[] =>
    findDuplicates(mounts.map(key)).map(([first, later]) => `resources[${first}] and resources[${later}] ${problem}`);
  return [
    ...pairs(
      ({ mountPath }) => (mountPath ? posix.normalize(`${mountPath}/`) : ""),
      `have the same ${spell("mountPath")}, so a run can see only one of them. Give each its own.`,
    ),
    ...pairs(
      ({ memoryStoreId = "" }) => memoryStoreId,
      "mount the same memory store, and Qoder does not say whose access applies. Remove one.",
    ),
    ...pairs(
      ({ mountPath, fileId, url }) => (mountPath ? "" : mountKey({ fileId, url }).replace(/(\.git)?\/?$/, "")),
      `mount the same source, and neither has a ${spell("mountPath")} to keep them apart. Give each its own, or remove one.`,
    ),
    ...mounts.flatMap(({ instructions }, index) => warnIfOnlyAPath(`resources[${index}].instructions`, instructions)),
    ...(known(spec.initialEvents) ?? []).flatMap((event, index) =>
      eventWarnings(event, `${spell("initialEvents")}[${index}]`),
    ),
  ];
}

function eventWarnings(event: Maybe<InitialEvent>, at: string): string[] {
  const { content, description, rubric } = known(event) ?? {};
  // Beside other blocks, a path may be what the message talks about.
  const [block, ...more] = known(content) ?? [];
  return [
    ...(more.length === 0 ? warnIfOnlyAPath(`${at}.content[0].text`, known(block)?.text) : []),
    ...warnIfOnlyAPath(`${at}.description`, description),
    ...warnIfOnlyAPath(`${at}.rubric.content`, known(rubric)?.content),
  ];
}
