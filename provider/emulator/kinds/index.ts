import type { Kind } from "../store/kind";
import { agents } from "./agents";
import { deployments } from "./deployments";
import { environments } from "./environments";
import { files } from "./files";
import { memoryStores } from "./memory-stores";
import { skills } from "./skills";
import { credentials, vaults } from "./vaults";

export const kinds: Kind[] = [agents, environments, skills, vaults, credentials, memoryStores, files, deployments];
