import * as pulumi from "@pulumi/pulumi";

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

const owners = new WeakMap<object, pulumi.Input<string>>();

/** Remembers whose id an output is, by the resource's ownership marker. */
export function registerId(id: pulumi.Output<string>, owner: pulumi.Input<string>): void {
  owners.set(id, owner);
}

/** No reference is nested deeper than a roster member's id. */
const MAX_LINK_DEPTH = 4;

/** Finds the resources' ids among the arguments, so that a plan can tell which new object an unknown id stands for. */
export function findLinks(value: unknown, path: string[] = []): { path: string[]; owner: pulumi.Input<string> }[] {
  if (typeof value !== "object" || value === null) return [];
  const owner = owners.get(value);
  if (owner) return [{ path, owner }];
  if (path.length === MAX_LINK_DEPTH || pulumi.Output.isInstance(value) || pulumi.Resource.isInstance(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => findLinks(item, [...path, key]));
}
