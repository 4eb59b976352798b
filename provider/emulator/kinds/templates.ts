// Forward is Qoder's second API for running agents. Only its list of templates is emulated, and the console makes them.

import { z } from "zod";
import type { Context, Kind, Stored } from "../store/kind";
import * as store from "../store/operations";
import { paginate, type Query } from "../store/paging";
import { anyObject, merge, nonEmpty, parse } from "../store/validation";

const creation = z.looseObject({
  name: nonEmpty(256),
  model: z.union([nonEmpty(), anyObject]),
  environment_id: nonEmpty(),
  metadata: anyObject.optional(),
});

const statusOf = ({ archived_at }: Stored): string => (archived_at ? "archived" : "active");

export const templates: Kind = {
  collection: "templates",
  type: "template",
  prefix: "tmpl",
  label: "Template",
  removal: ["archive"],
  create: (body, base) => ({ ...merge({}, parse(creation, body)), ...base }),
  view: (template) => ({ status: statusOf(template) }),
};

/** Forward pages by `after_id` and `before_id`, and has no `page`. */
export function listTemplates({ status, ...query }: Query, { account, settings }: Context): object {
  const wanted = status ?? (settings.listArchivedTemplates ? undefined : "active");
  const { data, ...page } = paginate(
    account.all(templates),
    { ...query, page: undefined },
    { keyOf: ({ id }) => id, matches: (template) => wanted === undefined || statusOf(template) === wanted },
  );
  return { ...page, next_page: undefined, data: data.map((template) => store.show(templates, template, settings)) };
}
