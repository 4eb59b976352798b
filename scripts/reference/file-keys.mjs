// The page of file keys, from the JSON Schemas that the package ships.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { checkout, readJson } from "../system.mjs";
import { code, table } from "./tables.mjs";

/** The forms that a value may take, as one list. A shared definition, such as `$var`, is described once by itself. */
const formsOf = (schema) => (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.flatMap(formsOf) ?? [schema];

const NOUNS = { string: "text", object: "map", array: "list", integer: "number" };

function valuesOf(form) {
  if (form.$ref) return [];
  const choices = form.enum ?? ("const" in form ? [form.const] : undefined);
  if (choices) return choices.filter((choice) => choice !== null).map(code);
  if (form.properties?.$ref) return [code("$ref")];
  return [form.type ?? []].flat().flatMap((type) => (type === "null" ? [] : (NOUNS[type] ?? type)));
}

/** Adds a row for each key below `schema`. A key that several forms have gets one row. */
function collect(schema, path, rows) {
  const forms = formsOf(schema);
  if (path) {
    const row = rows.get(path) ?? { values: new Set(), descriptions: new Set() };
    for (const value of forms.flatMap(valuesOf)) row.values.add(value);
    const description = schema.description ?? forms.find((form) => !form.$ref && form.description)?.description;
    if (description) row.descriptions.add(description);
    rows.set(path, row);
  }
  for (const { properties = {}, items, additionalProperties } of forms.filter((form) => !form.properties?.$ref)) {
    for (const [key, value] of Object.entries(properties)) collect(value, path ? `${path}.${key}` : key, rows);
    if (items) collect(items, `${path}[]`, rows);
    if (formsOf(additionalProperties || {}).some((form) => form.properties))
      collect(additionalProperties, `${path}.<name>`, rows);
  }
  return rows;
}

export function fileKeysPage() {
  const dist = join(checkout, "dist");
  const names = readdirSync(dist).filter((name) => name.endsWith(".schema.json"));
  const schemas = names.sort().map((name) => [name, readJson(join(dist, name))]);
  const sections = schemas.map(([name, schema]) => {
    const keys = [...collect(schema, "", new Map())].filter(([path]) => !path.endsWith("[]"));
    const rows = keys.map(([path, { values, descriptions }]) => [
      code(path),
      [...values].join(", "),
      [...descriptions].join(" "),
    ]);
    const about = schema.description ? `${schema.description}\n\n` : "";
    return `## ${name}\n\n${about}${table(["Key", "Value", "Meaning"], rows)}`;
  });
  const shared = Object.assign({}, ...schemas.map(([, { definitions }]) => definitions));
  const references = Object.values(shared).flatMap(({ properties = {}, description }) =>
    Object.entries(properties)
      .filter(([key]) => key.startsWith("$"))
      .map(([key, value]) => [code(key), description ?? value.description ?? ""]),
  );
  return [
    "# File keys\n",
    "Each section is one JSON Schema in `node_modules/pulumi-qoder/dist/`. A key means what the [argument](resources.md) " +
      "of the same name in camelCase does, and [`fromDirectory`](functions.md#fromdirectory) says how a file is read. A value may also be one of these:\n",
    table(["Form", "Meaning"], references),
    ...sections,
  ].join("\n");
}
