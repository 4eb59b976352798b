// For commands that read a stack's state and run no engine. The state is what the real provider returned.
import { isWrappedSecret } from "../../provider/core/pulumi";
import type { Emulator } from "../../provider/emulator";
import { startRun } from "./provider";

/** A provider wraps a secret as its `value`, and an export has it as JSON in `plaintext`. */
const asExported = (properties: unknown): any =>
  JSON.parse(JSON.stringify(properties), (_key, item) =>
    isWrappedSecret(item) ? { ...item, value: undefined, plaintext: JSON.stringify(item.value) } : item,
  );

/** Creates an object through the provider, and gives its entry in an exported state. */
export async function deployResource(cloud: Emulator, kind: string, name: string, args: object, stack = "dev") {
  const type = `pulumi-nodejs:dynamic/qoder:${kind}`;
  const started = startRun(cloud, {});
  const { __qoder, ...given } = args as any;
  const declared = { ...given, __qoder: { name, owner: `shop/${stack}/${kind}-${name}`, ...__qoder } };
  const { inputs, failures } = await started.provider(kind).check({}, declared);
  if (failures?.length) throw new Error(JSON.stringify(failures));
  const { id, outs } = await started.provider(kind).create(inputs!);
  await started.run.api.close();
  const urn = `urn:pulumi:${stack}::shop::${type}::${name}`;
  return { urn, type, custom: true, id, inputs: asExported(inputs), outputs: asExported(outs) };
}

/** A stack of the Automation API that only gives this state and config. */
export const stackWith = (cloud: Emulator, resources: object[], { name = "dev", config = {} } = {}): any => ({
  name: `organization/shop/${name}`,
  exportStack: async () => ({ deployment: { resources } }),
  getAllConfig: async () => config,
  workspace: { envVars: cloud.env, workDir: "test", projectSettings: async () => ({ name: "shop" }) },
});
