import type { Kind } from "../store/kind";
import { agents } from "./agents";

export const kinds: Kind[] = [agents];
