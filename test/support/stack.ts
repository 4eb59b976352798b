import { startEmulator } from "../../provider/emulator";
import { Project } from "./project";
import type { ProjectOptions } from "./project";

export const dialects = ["merge", "replace"] as const;

type Cloud = Awaited<ReturnType<typeof startEmulator>>;

export interface StackOptions extends ProjectOptions {
  /** @default that of `cloud`, or "merge" */
  dialect?: (typeof dialects)[number];
  /** An emulator to share. It stays open when the stack is disposed of. */
  cloud?: Cloud;
  /** Options for the stack's own emulator. */
  emulator?: Parameters<typeof startEmulator>[0];
}

/** A project whose environment aims at an emulator. */
export class Stack extends Project {
  constructor(
    readonly cloud: Cloud,
    private readonly ownsCloud: boolean,
    options: ProjectOptions,
  ) {
    super(options);
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    await super[Symbol.asyncDispose]();
    if (this.ownsCloud) await this.cloud.close();
  }
}

/** Use it as `await using stack = await startStack()`. */
export async function startStack({ dialect, cloud: shared, emulator, ...options }: StackOptions = {}): Promise<Stack> {
  const cloud = shared ?? (await startEmulator({ dialect, ...emulator }));
  const env = {
    QODER_BASE_URL: cloud.baseUrl,
    QODER_ACCESS_TOKEN: cloud.token,
    QODER_DIALECT: dialect ?? cloud.dialect,
    ...options.env,
  };
  return new Stack(cloud, !shared, { ...options, env }).init();
}
