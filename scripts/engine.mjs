// Finds, downloads or builds the Pulumi engine. Run it to print the folder that holds `pulumi`.
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { cacheFolder, fillAtomically, folderOf, run, whenRun } from "./system.mjs";

const version = "3.277.0";
// The last release whose Go SDK module holds the Node.js language host.
const languageHostVersion = "3.68.0";
const pulumiModules = "github.com/pulumi/pulumi";

const downloaded = join(cacheFolder, `pulumi-${version}`);
const built = join(cacheFolder, `pulumi-${version}-source`);

const dynamicProviderHost = `#!/usr/bin/env node
require(require.resolve("@pulumi/pulumi/cmd/dynamic-provider", { paths: [process.cwd()] }));
`;

// That language host takes a project's runtime options as flags, which today's CLI no longer passes.
const languageHost = `#!/bin/sh
project=$PWD
until [ -e "$project/Pulumi.yaml" ] || [ -z "$project" ]; do project=\${project%/*}; done
grep -qs '^ *typescript: *false' "$project/Pulumi.yaml" && set -- -typescript=false "$@"
exec "$0-${languageHostVersion}" "$@"
`;

const policyPackHost = `#!/bin/sh
cd "$(dirname "$0")" || exit
exec node "$(node -p 'require.resolve("@pulumi/pulumi/cmd/run-policy-pack")')" "$1" .
`;

/**
 * The folder that holds `pulumi` and its Node.js plugins: from PATH, the cache, Pulumi's download, or a Go build.
 * With `PULUMI_QODER_ENGINE=source`, always the Go build.
 */
export async function ensureEngine() {
  const choice = process.env.PULUMI_QODER_ENGINE;
  if (choice && choice !== "source") {
    throw new Error(`PULUMI_QODER_ENGINE is "${choice}". Unset it, or set it to "source".`);
  }
  if (!choice) {
    const found = folderOf("pulumi") ?? folderOf("pulumi", [join(downloaded, "bin"), join(built, "bin")]);
    if (found) return found;
    try {
      await fillAtomically(downloaded, download);
      return join(downloaded, "bin");
    } catch (error) {
      console.error(`Could not download Pulumi: ${error.message}`);
    }
  }
  if (!existsSync(built)) await fillAtomically(built, build);
  return join(built, "bin");
}

/**
 * What to pass to `--policy-pack` for the policy pack in `folder`: the folder itself, or an executable written into it
 * when the engine is built from source, since that language host cannot start a folder.
 */
export async function policyPack(folder) {
  if ((await ensureEngine()) !== join(built, "bin")) return folder;
  const launcher = join(folder, "run-policy-pack");
  writeFileSync(launcher, policyPackHost, { mode: 0o755 });
  return launcher;
}

async function download(root) {
  console.error(`Downloading Pulumi ${version} into ${downloaded}`);
  const fromSdk = createRequire(createRequire(import.meta.url).resolve("@pulumi/pulumi"));
  await fromSdk("./automation").PulumiCommand.install({ root, version: fromSdk("semver").parse(version) });
}

function build(root) {
  if (!folderOf("go")) {
    throw new Error(
      "Building Pulumi needs Go (https://go.dev/dl/). Install that, or put Pulumi itself on PATH " +
        "(https://www.pulumi.com/docs/install/) and leave PULUMI_QODER_ENGINE unset.",
    );
  }
  console.error(`Building Pulumi ${version} into ${built}. This takes some minutes, once.`);
  goBuild(
    root,
    "pkg/v3/cmd/pulumi",
    [`pkg/v3 v${version}`, `sdk/v3 v${version}`],
    ["-ldflags", `-X ${pulumiModules}/sdk/v3/go/common/version.Version=v${version}`],
  );
  goBuild(root, "sdk/v3/nodejs/cmd/pulumi-language-nodejs", [`sdk/v3 v${languageHostVersion}`]);
  const host = join(root, "bin", "pulumi-language-nodejs");
  renameSync(host, `${host}-${languageHostVersion}`);
  writeFileSync(host, languageHost, { mode: 0o755 });
  writeFileSync(join(root, "bin", "pulumi-resource-pulumi-nodejs"), dynamicProviderHost, { mode: 0o755 });
}

/** `go install` refuses Pulumi's modules for their `replace` lines, which do not count in a module's dependencies. */
function goBuild(root, command, requirements, flags = []) {
  const scratch = join(root, "module");
  mkdirSync(scratch);
  const lines = requirements.map((requirement) => `require ${pulumiModules}/${requirement}\n`);
  writeFileSync(join(scratch, "go.mod"), `module engine\n\ngo 1.24\n\n${lines.join("")}`);
  run("go", ["build", "-mod=mod", "-o", "../bin/", ...flags, `${pulumiModules}/${command}`], { cwd: scratch });
  rmSync(scratch, { recursive: true });
}

await whenRun(import.meta.url, async () => console.log(await ensureEngine()));
