import type { Part } from "../api/client";
import { path } from "../api/request";
import type { Spec } from "../core/fields";
import { type JsonObject, mapKeys, pick, withoutEmpty } from "../core/json";
import { camelCase, snakeCase } from "../core/text";
import type { Remote, UpdateRequest } from "./kind";

export const toSnake = (value: unknown): unknown => mapKeys(value, snakeCase);
export const toCamel = (value: unknown): unknown => mapKeys(value, camelCase);

type SnakeCase<Name> = Name extends `${infer First}${infer Rest}`
  ? `${First extends Lowercase<First> ? First : `_${Lowercase<First>}`}${SnakeCase<Rest>}`
  : "";

/** A request body with every field of `S` but `metadata`. An absent field needs an explicit empty value. */
export type Wire<S> = Record<SnakeCase<Exclude<keyof S, "metadata">>, unknown>;

/** Gives the body of an update that merges, which contains only the fields that changed. */
export function changedFields(whole: JsonObject, { changed, metadataPatch }: Omit<UpdateRequest, "next">): JsonObject {
  return pick({ ...whole, metadata: metadataPatch }, changed.map(snakeCase));
}

/** Gives the text parts of a multipart upload. */
export function textParts(wire: JsonObject, metadata: JsonObject = {}): Part[] {
  return Object.entries({ ...wire, metadata: JSON.stringify(metadata) }).map(([name, value]) => ({ name, value }));
}

/** Gives the routes that most kinds have: a POST to the collection creates, and a POST to the object merges. */
export function usualRoutes<S extends Spec>(
  collection: (spec: S) => string,
  toWire: (spec: S) => JsonObject,
): Required<Pick<Remote<S>, "collection" | "create" | "update">> {
  return {
    collection,
    create(api, spec, idempotencyKey) {
      const body = withoutEmpty({ ...toWire(spec), metadata: spec.metadata });
      return api.request({ method: "POST", path: collection(spec), body, idempotencyKey });
    },
    update(api, { id, spec }, request) {
      const body = changedFields(toWire(request.next), request);
      return api.request({ method: "POST", path: collection(spec) + path`/${id}`, body });
    },
  };
}
