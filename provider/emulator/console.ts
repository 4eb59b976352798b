import { kinds } from "./kinds";
import { agents, versionsOf } from "./kinds/agents";
import type { Account } from "./store/account";
import { notFound } from "./store/errors";
import type { Context, Kind, Stored } from "./store/kind";
import * as store from "./store/operations";
import type { EmulatorConsole, EmulatorSettings, WireObject } from "./types";

function kindNamed(name: string): Kind {
  const kind = kinds.find(({ collection }) => collection === name);
  if (!kind) throw notFound("Collection", name);
  return kind;
}

function kindOf(id: string): Kind {
  const kind = kinds.find(({ prefix }) => id.startsWith(`${prefix}_`));
  if (!kind) throw notFound("Object", id);
  return kind;
}

/** A body as it would arrive over HTTP: a copy, with no `undefined`. */
const asSent = (body: object): Record<string, unknown> => JSON.parse(JSON.stringify(body)) as Record<string, unknown>;

export function createConsole(account: () => Account, settings: () => EmulatorSettings): EmulatorConsole {
  const context = (): Context => ({ account: account(), settings: { ...settings(), dialect: "merge" }, betas: "all" });
  const show = (kind: Kind, item: Stored): WireObject => store.show(kind, item, {});

  const methods: EmulatorConsole = {
    createAgent: (body) => methods.create("agents", body),
    editAgent(id, patch) {
      const { version } = account().require(agents, id);
      return show(agents, store.update(agents, id, { version, ...asSent(patch) }, context()));
    },
    agent: (id) => show(agents, account().require(agents, id)),
    agents: (options) => methods.list("agents", options),
    agentVersions(id) {
      const versions = versionsOf(account().require(agents, id));
      return versions.map((snapshot) => show(agents, snapshot)).reverse();
    },

    list(collection, { includeArchived = false } = {}) {
      const kind = kindNamed(collection);
      const items = account().all(kind);
      return items.flatMap((item) => (includeArchived || !item.archived_at ? [show(kind, item)] : [])).reverse();
    },
    get: (id) => show(kindOf(id), account().require(kindOf(id), id)),
    create(collection, body) {
      const kind = kindNamed(collection);
      return show(kind, store.create(kind, asSent(body), context()));
    },
    edit(id, patch) {
      const kind = kindOf(id);
      if (kind === agents) return methods.editAgent(id, patch);
      return show(kind, store.update(kind, id, asSent(patch), context()));
    },
    archive: (id) => show(kindOf(id), store.archive(kindOf(id), id, context())),
    delete: (id) => void store.remove(kindOf(id), id, context()),
  };
  return methods;
}
