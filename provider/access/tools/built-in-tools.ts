/** The built-in tools that Qoder had when this package was released. Qoder publishes no catalog of them. */
export const builtInTools = Object.freeze([
  "Bash",
  "DeliverArtifacts",
  "Edit",
  "Glob",
  "Grep",
  "ImageGen",
  "ImageSearch",
  "Read",
  "VideoGen",
  "WebFetch",
  "WebSearch",
  "Write",
] as const);

/**
 * @internal
 * The built-ins that every region is known to accept. The list never grows: stored `capabilities` and saved plans
 * leave these names out when they are off, and cover every other name with `*`.
 */
export const CORE_TOOLS: readonly string[] = builtInTools.filter((name) => name !== "VideoGen");

const foldName = (name: string): string => name.toLowerCase().replaceAll("_", "");

/**
 * @internal
 * Gives the standard spelling of a known name. Qoder ignores case and `_`, so `web_fetch` is `WebFetch`.
 */
export function standardToolName(name: string, known: readonly string[] = builtInTools): string {
  return known.includes(name) ? name : (known.find((each) => foldName(each) === foldName(name)) ?? name);
}
