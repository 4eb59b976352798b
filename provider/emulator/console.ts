import { agents, agentVersion } from "./kinds/agents";
import { environments, reachesHost } from "./kinds/environments";
import { files } from "./kinds/files";
import { addVersion, showVersion, skills, skillVersion } from "./kinds/skills";
import { templates } from "./kinds/templates";
import { toolAccess } from "./kinds/tool-access";
import { kinds } from "./registry";
import { sessionControls } from "./sessions/console";
import { sessions } from "./sessions/sessions";
import type { Account } from "./store/account";
import { notFound } from "./store/errors";
import type { Context, Kind, Stored } from "./store/kind";
import * as store from "./store/operations";
import type { Parts, Upload } from "./store/uploads";
import type { EmulatorConsole, EmulatorSettings, WireObject } from "./types";

/** Finds a kind by its collection's name, or by the id of one of its objects. */
function findKind(name: string): Kind {
  const kind = [...kinds, templates].find(
    ({ collection, prefix }) => name === collection || name.startsWith(`${prefix}_`),
  );
  if (!kind) throw notFound("Collection or object", name);
  return kind;
}

/** Copies a body as it would arrive over HTTP, with no `undefined`. */
const toJson = (body: object): Record<string, unknown> => JSON.parse(JSON.stringify(body)) as Record<string, unknown>;

type Content = string | Uint8Array;

/** Converts the console's form of a file or a skill to the parts of an upload. */
function toParts(body: {
  name?: string;
  content?: Content;
  files?: Record<string, Content>;
  metadata?: object;
}): Parts {
  const { content, files: contents, metadata, ...text } = body;
  const upload = ([filename, bytes]: [string, Content]): Upload => ({ filename, bytes: Buffer.from(bytes) });
  return {
    ...text,
    ...(metadata && { metadata: JSON.stringify(metadata) }),
    ...(content !== undefined && { file: [upload([text.name ?? "", content])] }),
    ...(contents && { files: Object.entries(contents).map(upload) }),
  };
}

export function createConsole(account: () => Account, settings: () => EmulatorSettings): EmulatorConsole {
  const context = (): Context => ({
    account: account(),
    settings: { ...settings(), dialect: "merge" },
    isConsole: true,
  });
  const show = (item: Stored): WireObject => store.show(findKind(item.id), item, {});
  const stored = (id: string): Stored => account().require(findKind(id), id);

  const methods: EmulatorConsole = {
    createAgent: (body) => methods.create("agents", body),
    editAgent: (id, patch) => methods.edit(account().require(agents, id).id, patch),
    agent: (id) => show(account().require(agents, id)),
    agents: (options) => methods.list("agents", options),
    agentVersions: (id) => account().require(agents, id).hidden.map(show).reverse(),
    toolAccess(id, tool, { version } = {}) {
      const agent = account().find(sessions, id)?.agent ?? agentVersion(account().require(agents, id), version);
      return toolAccess(agent, tool, settings());
    },
    reachesHost(id, host) {
      const config = account().find(sessions, id)?.hidden.sandbox ?? account().require(environments, id).config;
      return reachesHost(config, host, settings());
    },
    ...sessionControls(context, (collection, body) => methods.create(collection, body)),

    list(collection, { includeArchived = false } = {}) {
      const items = account().all(findKind(collection));
      return items.flatMap((item) => (includeArchived || !item.archived_at ? [show(item)] : [])).reverse();
    },
    get: (id) => show(stored(id)),
    create(collection, body) {
      const kind = findKind(collection);
      const fields = kind.isUpload ? toParts(body) : toJson(body);
      const parentId = kind.parent && (fields[kind.parent.field] as string | undefined);
      if (kind.parent) delete fields[kind.parent.field];
      return show(store.create(kind, fields, { ...context(), parentId }));
    },
    edit(id, patch) {
      const version = findKind(id) === agents ? account().require(agents, id).version : undefined;
      return show(store.update(findKind(id), id, { ...(version && { version }), ...toJson(patch) }, context()));
    },
    archive: (id) => show(store.archive(findKind(id), id, context())),
    delete: (id) => void store.remove(findKind(id), id, context()),

    reveal(id) {
      const kind = findKind(id);
      // An environment's view only masks its buckets' credentials.
      const unmasked = kind === environments ? { view: undefined } : { secretsIn: undefined };
      return store.show({ ...kind, ...unmasked }, stored(id), {});
    },
    fileContent: (id) => Buffer.from(account().require(files, id).hidden),
    skillVersions: (id) => account().require(skills, id).hidden.versions.map(showVersion).reverse(),
    skillFiles: (id, version) =>
      Object.fromEntries(
        skillVersion(account(), id, version).files.map(({ path, bytes }) => [path, Buffer.from(bytes)]),
      ),
    skillFileModes: (id, version) =>
      Object.fromEntries(skillVersion(account(), id, version).files.map(({ path, mode }) => [path, mode])),
    addSkillVersion: (id, contents) => showVersion(addVersion(id, toParts({ files: contents }), context())),
  };
  return methods;
}
