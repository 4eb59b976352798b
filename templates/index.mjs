// This program needs no edit. Each `{ $var: name }` in the files is the stack's config key of that name.
import * as qoder from "pulumi-qoder";

const { agents } = qoder.fromDirectory("qoder");

export const ids = Object.fromEntries(Object.entries(agents).map(([name, agent]) => [name, agent.id]));
