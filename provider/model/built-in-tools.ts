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
  "WebFetch",
  "WebSearch",
  "Write",
] as const);
