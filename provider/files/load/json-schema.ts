import { builtInTools } from "../../access/tools/built-in-tools";
import { isObject, type JsonObject, omit, pick } from "../../core/json";
import { snakeCase } from "../../core/text";
import { agent } from "../../kinds/agent";
import type { Kind } from "../../kinds/kind";
import type { Path } from "../yaml/source";
import { holdsFolders, subfolderOf } from "./layout";
import { BODY_KEY } from "./patches";
import { argumentsSchema } from "./schema";
import { isProse, isSecretPlace, referencePlace } from "./shape";
import { DROPPED_KEYS } from "./template";
import { LISTS } from "./tool-map";

/** A JSON Schema, with the keys that this file reads. */
interface Schema extends JsonObject {
  type?: string | string[];
  properties?: Properties;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  additionalProperties?: Schema | boolean;
}

type Properties = Record<string, Schema>;

const mapProperties = (properties: Properties, change: (schema: Schema, key: string) => [string, Schema]): Properties =>
  Object.fromEntries(Object.entries(properties).map(([key, schema]) => change(schema, key)));

/** Lists a schema, and the forms and entries inside it. */
const formsOf = (schema: Schema): Schema[] => [
  schema,
  ...[schema.anyOf ?? [], schema.items ?? []].flat().flatMap(formsOf),
];

const closed = (properties: Properties, required: string): Schema => ({
  type: "object",
  properties,
  required: [required],
  additionalProperties: false,
});

const LATEST = { const: "latest", description: "Uses the newest version, which no plan reviews." };

const definitions = {
  var: closed(
    {
      $var: {
        type: "string",
        description:
          "The project's config key of this name, secret or plain as it was set. If the program passes `vars`, one of those instead. A field that newly has a secret config value widens.",
      },
    },
    "$var",
  ),
  file: closed(
    {
      $file: {
        type: "string",
        description: "The text of a file. The path is relative to this file, and must stay inside the project.",
      },
    },
    "$file",
  ),
  agent: closed(
    {
      $agent: { type: "string", description: "Short for a `$ref` to `agents/<stem>`." },
      version: LATEST,
    },
    "$agent",
  ),
};

const toolNames = (description: string): Schema => ({
  description,
  type: ["array", "null"],
  items: { type: "string", examples: builtInTools },
});

/** `tools` as a map. `toolsets` is the schema of the list form, which has that of a custom tool. */
function toolMapSchema(toolsets: Schema): Schema {
  const custom = formsOf(toolsets).find(({ properties }) => properties?.input_schema) ?? {};
  return {
    type: "object",
    properties: {
      allow: toolNames(
        "The tools that run unasked: a built-in such as Read, mcp__<server>__<tool>, or mcp__<server> for all of a server's.",
      ),
      ask: toolNames("The tools whose every call waits for approval, named as in `allow`."),
      deny: toolNames("The exceptions to `others`, or to a whole server in `allow` or `ask`."),
      others: {
        description:
          "The level of every built-in and MCP tool that is not named. The default is deny. For built-ins, allow includes those that Qoder adds later, and ask does not.",
        enum: [...LISTS, null],
      },
      custom: {
        description: "The tools that your own client carries out.",
        type: ["array", "null"],
        items: { ...custom, required: custom.required?.filter((key) => key !== "type") },
      },
      catalog: {
        description:
          "The ids of entries of Snorbe's catalog, to offer as custom tools. `pulumi-qoder catalog --update` locks them in qoder.lock.json.",
        type: ["array", "null"],
        items: { type: "string" },
      },
      browser: { description: "Lets the agent drive a browser, unasked.", type: ["boolean", "null"] },
    },
    additionalProperties: false,
  };
}

/** The forms that a file accepts and a program does not, by their place in the schema. */
const FILE_ONLY_FORMS: Properties = {
  tools: { anyOf: [{ type: "string" }, { type: "array", items: { type: "string", examples: builtInTools } }] },
  "mcp_servers.*.type": { const: "http" },
  "skills.*.version": { type: "integer" },
  "metadata.*": { type: ["number", "boolean"] },
  "environment_variables.*": { type: ["number", "boolean"] },
  "budget.max_credit_cost": { type: "number" },
  "tools.*": {
    description: "A tool type that is newer than this package.",
    type: "object",
    properties: {
      type: {
        description: "A type that this package does not know is sent unchanged.",
        type: "string",
        not: { pattern: "^((agent|browser)_toolset_\\d{8}|mcp_toolset|custom|raw)$" },
      },
    },
    required: ["type"],
  },
};

/** Builds the JSON Schema that editors use to complete and check a kind's files. */
export function editorSchema(kind: Kind = agent): JsonObject {
  const root = toFileSchema(kind, argumentsSchema(kind), []);
  const { nameField = "", localContent } = kind.inputs;
  const withDefault = [snakeCase(nameField), holdsFolders(kind) && localContent?.argument];
  const { properties: own = {} } = root;
  const properties = kind === agent ? withAgentForms(own) : own;
  const required = (root.required ?? []).filter((key) => !withDefault.includes(key));
  const body = {
    description: "In a Markdown file, replaces the text below the front matter.",
    type: ["string", "null"],
  };
  const dropped = DROPPED_KEYS.map(
    (key) =>
      [key, { description: "Ignored, so that a reply of the API works as pasted.", doNotSuggest: true }] as const,
  );
  return {
    ...omit(root, ["required"]),
    title: `Qoder ${kind.noun}`,
    description: describeFiles(kind),
    properties: { ...properties, ...STACK_PROPERTIES, ...Object.fromEntries(dropped) },
    // The stacks' patches may give what the shared file lacks.
    if: { required: ["stacks"] },
    else: { required },
    definitions: {
      ...definitions,
      patch: asPatch({
        ...root,
        $schema: undefined,
        properties: { ...properties, ...(kind === agent && { [BODY_KEY]: body }) },
      }),
    },
  };
}

function describeFiles(kind: Kind): string {
  const place = `${subfolderOf(kind)}/<stem>`;
  const file = holdsFolders(kind)
    ? `A folder \`${place}/\` with a \`SKILL.md\` is a skill. Its keys go in an optional \`<stem>.yaml\` beside it.`
    : `The file is \`${place}.yaml\`, \`.yml\` or \`.json\`${kind === agent ? ", or `.md` with the keys as front matter" : ""}.`;
  return `${file} It may be in a team's subfolder.`;
}

const STACK_PROPERTIES = {
  stacks: {
    description:
      "A patch for each stack that differs: maps merge, lists and texts are replaced, and null removes. Each stack needs a Pulumi.<stack>.yaml.",
    type: ["object", "null"],
    additionalProperties: { $ref: "#/definitions/patch" },
  },
  only_in: {
    description: "The only stacks that have the object. Each needs a Pulumi.<stack>.yaml.",
    type: "array",
    items: { type: "string" },
    minItems: 1,
  },
};

function withAgentForms(properties: Properties): Properties {
  const { tools = {}, system } = properties;
  return {
    ...properties,
    system: {
      ...system,
      description: "The system prompt. In a Markdown file it comes before the body, which is the rest of the prompt.",
    },
    instructions: { ...system, description: "An older name for `system`." },
    tools: {
      description:
        "What the agent may do: a map, the names of the only tools to allow (`Read, Grep`), or the API's list of toolsets. " +
        "In the first two, a server that is not named has no tools. In a list of toolsets, or with no `tools` key, such a server grants all its tools.",
      anyOf: [toolMapSchema(tools), ...(tools.anyOf ?? [])],
    },
  };
}

/** In a patch any key of a map may be left out, or be null. A list is replaced whole, so its entries stay as they are. */
function asPatch(schema: Schema): Schema {
  const { anyOf, properties, additionalProperties } = schema;
  if (anyOf) return { ...schema, anyOf: [...anyOf.map(asPatch), { type: "null" }] };
  if (schema.type !== "object" || properties?.$ref) return schema;
  return {
    ...omit(schema, ["required"]),
    type: ["object", "null"],
    ...(properties && { properties: mapProperties(properties, (it, key) => [key, asPatch(it)]) }),
    ...(isObject(additionalProperties) && { additionalProperties: asPatch(additionalProperties) }),
  };
}

const PARTS = {
  type: "array",
  items: { anyOf: [{ type: "string" }, { $ref: "#/definitions/file" }, { $ref: "#/definitions/var" }] },
};

const asPath = (place: string[]): Path => place.map((step) => (step === "*" ? 0 : step));

const isText = ({ type, anyOf = [], ...rest }: Schema): boolean =>
  ([type].flat().includes("string") && !("const" in rest || "enum" in rest)) || anyOf.some(isText);

/** Gives the forms of `$ref` that may stand at a place. */
function refForms(kind: Kind, place: string[]): Schema[] {
  const found = referencePlace(kind, asPath(place));
  if (!found) return [];
  const { target, allowsLatest } = found;
  const folder = subfolderOf(target);
  const $ref = {
    type: "string",
    pattern: `^${folder}/[^/]+$`,
    description: `The object that another file declares, as ${folder}/<stem>.`,
  };
  const form = closed({ $ref, ...(allowsLatest && { version: LATEST }) }, "$ref");
  return target === agent ? [form, { $ref: "#/definitions/agent" }] : [form];
}

/** Respells a schema's keys in snake_case, and allows the references that may stand for each value. */
function toFileSchema(kind: Kind, schema: Schema, place: string[]): Schema {
  const below = (own: Schema, step: string): Schema => {
    const at = [...place, step];
    const variable = { $ref: "#/definitions/var" };
    const others = [
      toFileSchema(kind, omit(own, ["description"]), at),
      variable,
      isText(own) ? { $ref: "#/definitions/file" } : [],
      isProse(kind, asPath(at)) ? PARTS : [],
      refForms(kind, at),
      FILE_ONLY_FORMS[at.join(".")] ?? [],
    ];
    return { ...pick(own, ["description"]), anyOf: isSecretPlace(kind, at) ? [variable] : others.flat() };
  };
  const { properties, required, items, anyOf, additionalProperties } = schema;
  // The formats are zod's own, and each comes with a pattern that says the same.
  const result: Schema = omit(schema, ["format"]);
  if (place.at(-1) === "input_schema") return result;
  if (anyOf) result.anyOf = anyOf.map((form) => toFileSchema(kind, form, place));
  if (required) result.required = required.map((key) => snakeCase(key));
  if (items) result.items = below(items, "*");
  if (isObject(additionalProperties)) result.additionalProperties = below(additionalProperties, "*");
  if (properties)
    result.properties = mapProperties(properties, (it, key) => [snakeCase(key), below(it, snakeCase(key))]);
  if (items && place.at(-1) === "enabled_tools") result.minItems = 1;
  if (/^(enabled|disallowed)_tools$/.test(place.at(-2) ?? "")) result.examples = builtInTools;
  return result;
}
