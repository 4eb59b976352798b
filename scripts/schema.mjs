// Writes the JSON Schema of each kind's files and of the rules file, which editors read, from the compiled rules.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { checkout } from "./system.mjs";

export function writeSchema() {
  const load = createRequire(import.meta.url);
  const { editorSchema } = load("../dist/files/load/json-schema.js");
  const { fileNameOf } = load("../dist/files/load/layout.js");
  const { rulesEditorSchema } = load("../dist/files/rules/schema.js");
  writeFileSync(join(checkout, "dist/rules.schema.json"), `${JSON.stringify(rulesEditorSchema(), null, 2)}\n`);
  for (const kind of load("../dist/kinds/index.js").kinds) {
    const text = `${JSON.stringify(editorSchema(kind), null, 2)}\n`;
    writeFileSync(join(checkout, `dist/${fileNameOf(kind)}.schema.json`), text);
  }
  const tests = load("../dist/files/test-files.js").testFileSchema();
  writeFileSync(join(checkout, "dist/test.schema.json"), `${JSON.stringify(tests, null, 2)}\n`);
}
