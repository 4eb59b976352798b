// `npm run reference` writes docs/reference/ from the code. With --check it writes nothing, and fails if a page is stale.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkout, whenRun } from "../system.mjs";
import { apiPages } from "./api.mjs";
import { fileKeysPage } from "./file-keys.mjs";
import { commandsPage, doctorPage, findingsPage, replacementsPage } from "./tables.mjs";

const folder = join(checkout, "docs/reference");
const notice = "<!-- `npm run reference` writes this page from the code. Do not edit it. -->\n\n";

function main(flag) {
  const pages = {
    "commands.md": commandsPage(),
    "file-keys.md": fileKeysPage(),
    "findings.md": findingsPage(),
    "doctor.md": doctorPage(),
    "replacements.md": replacementsPage(),
    ...apiPages(),
  };
  if (flag !== "--check") {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    for (const [name, text] of Object.entries(pages)) writeFileSync(join(folder, name), notice + text);
    return;
  }
  const stored = Object.fromEntries(
    readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]),
  );
  const stale = Object.keys({ ...pages, ...stored }).filter((name) => stored[name] !== notice + pages[name]);
  if (stale.length > 0) throw new Error(`docs/reference is stale: ${stale.join(", ")}. Run \`npm run reference\`.`);
}

await whenRun(import.meta.url, main);
