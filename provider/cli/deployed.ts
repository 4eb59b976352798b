import type { Stack } from "@pulumi/pulumi/automation";
import { explained } from "../automation/engine";
import type { Standing } from "../files/import-plan";
import { agent } from "../kinds/agent";
import { asObject, asObjects, asText, isObject } from "../model/json";
import { metaOf, secretsOf, specOf } from "../runtime/state";

const SIGNATURE = "4dabf18193072939515e22adb298388d";

/** What the stack's state records of the agents that it manages. */
export async function standingOf(stack: Stack): Promise<Standing> {
  const [project, exported] = await explained(Promise.all([stack.workspace.projectSettings(), stack.exportStack()]));
  const deployed = asObjects(asObject(exported.deployment).resources)
    .filter((it) => it.type === `pulumi-nodejs:dynamic/qoder:${agent.type}` && !it.external && !it.delete)
    .map(({ id, inputs: sealed }) => {
      const inputs = asObject(revealed(sealed));
      const meta = metaOf(inputs);
      return {
        name: meta.name,
        id: asText(id),
        spec: specOf(agent, inputs),
        secret: secretsOf(meta),
        ignored: meta.ignore ?? [],
      };
    });
  return { project: project.name, stack: stack.name.split("/").at(-1) ?? "", deployed };
}

function revealed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(revealed);
  if (!isObject(value)) return value;
  if (SIGNATURE in value && typeof value.plaintext === "string") return revealed(JSON.parse(value.plaintext));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, revealed(item)]));
}
