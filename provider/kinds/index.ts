import { agent } from "./agent";
import type { Kind } from "./kind";

export const kinds: readonly Kind[] = [agent];

export function kindNamed(type: string): Kind | undefined {
  return kinds.find((kind) => kind.type === type);
}
