import { missingTools, serverGrants } from "../../access/tools/lock";
import { asList, asObject } from "../../core/json";
import { type DeclaredFile, knownArguments } from "../load/declaration";
import { locate } from "../load/locate";
import { shortFormNames } from "../load/tool-names";
import { readLock } from "../project/lock";
import { type FileFault, formatFault } from "../yaml/faults";

/** Finds the names that a locked server lacks. What a preview might still accept is only a warning. */
export function missingToolFaults(file: DeclaredFile, warn: (line: string) => void): FileFault[] {
  const { kind, source, folder, options } = file;
  if (!file.args.mcpServers || options.ignoreChanges.includes("tools")) return [];
  const lock = readLock(folder);
  if (!lock) return [];
  const known = knownArguments(file, "unknown");
  const servers = serverGrants(kind.inputs.normalize(known));
  return missingTools(lock, servers).flatMap(({ server, tool, isDenial, message }) => {
    const toolsets = asList(known.tools).map(asObject);
    const toolset = toolsets.findIndex(({ mcpServerName }) => mcpServerName === server);
    const config = asList(toolsets[toolset]?.configs).findIndex((it) => asObject(it).name === tool);
    const path = shortFormNames(source.data.tools) ? ["tools"] : ["tools", toolset, "configs", config, "name"];
    const fault = locate(source, { path, message });
    const hasUrl = servers.some(({ name, url }) => name === server && url !== undefined);
    if (!isDenial && hasUrl) return fault;
    const unless = isDenial ? "the live agent already has this denial" : "the server's URL has another origin";
    warn(`${formatFault(fault)} A preview refuses it unless ${unless}.`);
    return [];
  });
}
