// Effective access: what each agent, deployment and live session can do and reach. `docs/concepts/permissions.md` gives the rules.

export { type Access, accessAt, accessOf, type Source } from "./access";
export { type AccessChange, compareGraphs, type ResourceAccess } from "./compare";
export { findingsOf } from "./findings";
export { effectiveChanges, gains } from "./gains";
export { type AgentVersion, Graph } from "./graph";
export { type Identity, type Key, type Node, type NodeKind, type Pin, referencesOf, type Subject } from "./nodes";
export { profileOf } from "./profile";
export { matchQuery, namedCapabilities, parseCapability, parseHost, parseSecretName } from "./queries";
export { accessBeyond, type Excess, saveAccess, type SavedAccess } from "./saved-plan";
export { describeChanges } from "./sentences";
