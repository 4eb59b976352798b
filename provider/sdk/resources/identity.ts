import * as pulumi from "@pulumi/pulumi";
import type { Link } from "../../state/hidden-input";

/** Whether an output has a value in this run. The SDK has no public way to ask. */
export const isKnown = (output: pulumi.Output<unknown>): Promise<boolean> =>
  (output as unknown as { isKnown: Promise<boolean> }).isKnown;

/**
 * Gives a resource's id in a preview. To the engine an adoption is a create, whose id is unknown, so `adoptId` is used
 * instead. The result is plain even if `adoptId` is secret, because Pulumi's ids always are.
 */
export function previewedId({ id, urn }: pulumi.CustomResource, adoptId: pulumi.Input<string>): pulumi.Output<string> {
  const adopted = (): pulumi.Output<string> =>
    pulumi.unsecret(pulumi.output(adoptId)).apply((given) => (given ? pulumi.output(given) : id));
  // The URN keeps the dependency on the resource.
  return urn.apply(() => isKnown(id)).apply((known) => (known ? id : adopted()));
}

const tokens = new WeakMap<object, number>();
let issued = 0;

/** Gives the same number for the same output or resource, which shows that two unknown values will be equal. */
export function identityToken(input: unknown): number | undefined {
  if (typeof input !== "object" || input === null) return undefined;
  const source = pulumi.CustomResource.isInstance(input) ? input.id : input;
  if (!tokens.has(source)) tokens.set(source, ++issued);
  return tokens.get(source);
}

/**
 * Gives a resource's URN as a promise. An input that depends on a component depends on all its children, so two
 * children that used their parent's `urn` output would wait for each other for ever.
 */
export function urnWithoutDependency(resource: pulumi.Resource): Promise<string> {
  return new Promise((resolve) => void resource.urn.apply(resolve));
}

/** Says whose id or version an output is. */
export type LinkTarget = Omit<Link, "path" | "urn"> & { urn: pulumi.Input<string> };

const targets = new WeakMap<object, LinkTarget>();

/** Remembers the outputs by which others refer to a resource, so that a plan can name a new object before it has an id. */
export function registerLinks(resource: pulumi.CustomResource, urn: pulumi.Input<string>): void {
  const { id, version, latestVersion } = resource as { id: object; version?: object; latestVersion?: object };
  const versionOutput = version ?? latestVersion;
  targets.set(id, { urn });
  if (versionOutput) targets.set(versionOutput, { urn, isVersion: true });
}

export const linkTargetOf = (value: object): LinkTarget | undefined => targets.get(value);

const secretVariables = new WeakMap<object, string[]>();

/** Remembers that an output has the values of these secret config keys, which a file named with `$var`. */
export function withSecretVariables<T extends object>(output: T, names: string[]): T {
  secretVariables.set(output, names);
  return output;
}

/** Lists the secret variables whose values are in an argument. */
export function secretVariablesIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  const names = isPlain ? Object.values(value).flatMap(secretVariablesIn) : secretVariables.get(value);
  return [...new Set(names)].sort();
}
