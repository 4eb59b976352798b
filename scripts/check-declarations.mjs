// Pulumi type-checks a user's program on every run, by default with the TypeScript 3.8 that it bundles. So every
// declaration file that an entry point reaches must parse there, and may import only from Pulumi and Node.
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import bundled from "@pulumi/pulumi/vendor/typescript@3.8.3/typescript.js";
import ts from "typescript";
import { checkout, readJson } from "./system.mjs";

const entryPoints = Object.values(readJson(join(checkout, "package.json")).exports);
const files = new Set(entryPoints.filter(({ types }) => types).map(({ types }) => join(checkout, types)));

function report(file, fault) {
  console.error(`${relative(checkout, file)}: ${fault}`);
  process.exitCode = 1;
}

// A set's iterator also visits what is added on the way.
for (const file of files) {
  if (!ts.sys.fileExists(file)) {
    report(file, "is missing");
    continue;
  }
  const text = readFileSync(file, "utf8");
  const source = bundled.createSourceFile(file, text, bundled.ScriptTarget.Latest);
  for (const { start, messageText } of source.parseDiagnostics.slice(0, 1)) {
    const line = source.getLineAndCharacterOfPosition(start).line + 1;
    report(file, `line ${line} does not parse under TypeScript ${bundled.version}: ${messageText}`);
  }
  for (const { fileName: imported } of ts.preProcessFile(text).importedFiles) {
    if (imported.startsWith(".")) {
      const path = join(dirname(file), imported);
      files.add(ts.sys.fileExists(`${path}.d.ts`) ? `${path}.d.ts` : join(path, "index.d.ts"));
    } else if (!/^(@pulumi\/|node:)/.test(imported)) {
      report(file, `imports ${imported}`);
    }
  }
}
console.log(`Checked ${files.size} public declaration files.`);
