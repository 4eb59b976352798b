// The pages of the package's exports, from their JSDoc. A resource is laid out as in Pulumi's registry: its arguments,
// its outputs, and then the types that those name.
import { join } from "node:path";
import ts from "typescript";
import { checkout } from "../system.mjs";
import { code, table } from "./tables.mjs";

const source = join(checkout, "provider");
const isResource = (symbol) => (symbol.flags & ts.SymbolFlags.Class) !== 0;
const PAGES = [
  { name: "resources.md", title: "Resources", entry: "index.ts", hasIntro: true, select: isResource },
  {
    name: "functions.md",
    title: "Tool builders, loaders and data sources",
    entry: "index.ts",
    select: (it) => !isResource(it),
  },
  { name: "automation.md", title: "The Automation API", entry: "automation/index.ts", hasIntro: true },
  { name: "policy.md", title: "Guardrails", entry: "sdk/policy/index.ts", hasIntro: true },
  { name: "emulator.md", title: "The emulator", entry: "emulator/index.ts", hasIntro: true },
];

/** `Input<Input<string>[]>` reads `string[]`: any argument may be an output, and the page says so once. */
function plain(type) {
  const text = type
    .replace(/\/\*\*[^]*?\*\//g, "")
    .replace(/\s+/g, " ")
    .replaceAll("pulumi.", "")
    .replace(/([<(]) \|? ?| ([>)])/g, "$1$2");
  const unwrapped = text.replace(/\b(?:Input|Output|Unwrap)<((?:[^<>]|<[^<>]*>)*)>(\[\])?/, (_all, inner, list = "") =>
    list && /[|&]/.test(inner) ? `(${inner})[]` : inner + list,
  );
  return unwrapped === text ? text.trim().replace(/^\| /, "") : plain(unwrapped);
}

class Page {
  sections = [];
  /** The types that a section names, and that have no section yet. */
  pending = new Set();

  constructor(checker, written) {
    this.checker = checker;
    this.written = written;
  }

  resolve = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol);
  about = (symbol) => ts.displayPartsToString(symbol.getDocumentationComment(this.checker));
  tags = (symbol, name) =>
    symbol.getJsDocTags(this.checker).flatMap((tag) => (tag.name === name ? ts.displayPartsToString(tag.text) : []));
  isPublic = (symbol) =>
    symbol.declarations?.[0].getSourceFile().fileName.startsWith(source) &&
    this.tags(symbol, "internal").length === 0 &&
    !symbol.name.startsWith("__");

  /** Gives a type as text, and notes the package's own types in it. */
  typeText(node) {
    const visit = (child) => {
      const name = ts.isTypeReferenceNode(child) && this.checker.getSymbolAtLocation(child.typeName);
      const symbol = name && this.resolve(name);
      const isType = symbol && symbol.flags & (ts.SymbolFlags.Interface | ts.SymbolFlags.TypeAlias);
      if (isType && this.isPublic(symbol)) this.pending.add(symbol);
      ts.forEachChild(child, visit);
    };
    visit(node);
    return plain(node.getText());
  }

  signature(node) {
    const parameters = node.parameters.map((it) => {
      const optional = it.questionToken || it.initializer ? "?" : "";
      return `${it.name.getText()}${optional}${it.type ? `: ${this.typeText(it.type)}` : ""}`;
    });
    return `(${parameters.join(", ")})${node.type ? `: ${this.typeText(node.type)}` : ""}`;
  }

  members(type, head) {
    const rows = this.checker
      .getPropertiesOfType(type)
      .filter(this.isPublic)
      .map((member) => {
        const [node] = member.declarations;
        const optional = member.flags & ts.SymbolFlags.Optional ? "?" : "";
        const fallback = this.tags(member, "default").map((value) => ` Default: ${value}.`);
        const typeText = node.parameters
          ? this.signature(node)
          : node.type
            ? this.typeText(node.type)
            : plain(this.checker.typeToString(this.checker.getTypeOfSymbol(member)));
        return [code(member.name + optional), code(typeText), this.about(member) + fallback.join("")];
      });
    return rows.length > 0 ? table([head, "Type", "Meaning"], rows) : "";
  }

  add(symbol, level, prefix = "") {
    if (this.written.has(symbol) || !this.isPublic(symbol)) return;
    this.written.add(symbol);
    if (symbol.flags & ts.SymbolFlags.ValueModule) return this.addExports(symbol, () => true, "tools.");
    const [node] = symbol.declarations;
    const examples = this.tags(symbol, "example").join("\n");
    const parts = [`${level} ${prefix}${symbol.name}`, this.about(symbol), examples && `\`\`\`ts\n${examples}\n\`\`\``];
    const type = this.checker.getDeclaredTypeOfSymbol(symbol);
    const callable = node.parameters ? node : node.initializer?.parameters && node.initializer;
    if (ts.isClassDeclaration(node)) {
      const args = this.checker.getTypeFromTypeNode(node.members.find(ts.isConstructorDeclaration).parameters[1].type);
      this.written.add(args.symbol);
      parts.push(this.about(args.symbol), this.members(args, "Argument"), this.members(type, "Output"));
      for (const method of node.members.filter((it) => it.name?.getText() === "get")) {
        parts.push(`${code(`${symbol.name}.get${this.signature(method)}`)} ${this.about(method.symbol)}`);
      }
    } else if (callable) parts.splice(1, 0, code(prefix + symbol.name + this.signature(callable)));
    else if (type.flags & ts.TypeFlags.Object && this.checker.getPropertiesOfType(type).some(this.isPublic))
      parts.push(this.members(type, "Key"));
    else if (ts.isTypeAliasDeclaration(node)) parts.push(code(this.typeText(node.type)));
    this.sections.push(
      parts
        .filter(Boolean)
        .map((part) => part.trimEnd())
        .join("\n\n"),
    );
  }

  /** Adds each exported value, followed by the types that it names. */
  addExports(module, select, prefix) {
    for (const exported of this.checker.getExportsOfModule(module)) {
      const symbol = this.resolve(exported);
      if (!(symbol.flags & ts.SymbolFlags.Value) || !select(symbol)) continue;
      this.add(symbol, "##", prefix);
      for (const type of this.pending) this.add(type, "###");
      this.pending.clear();
    }
  }
}

export function apiPages() {
  const { options } = ts.getParsedCommandLineOfConfigFile(join(checkout, "tsconfig.json"), {}, ts.sys);
  const program = ts.createProgram([...new Set(PAGES.map(({ entry }) => join(source, entry)))], options);
  const checker = program.getTypeChecker();
  const written = new Set();
  return Object.fromEntries(
    PAGES.map(({ name, title, entry, hasIntro, select = () => true }) => {
      const file = program.getSourceFile(join(source, entry));
      const page = new Page(checker, written);
      page.addExports(checker.getSymbolAtLocation(file), select);
      const intro = hasIntro
        ? /^\/\*\*\n([^]*?) \* @packageDocumentation/.exec(file.text)[1].replace(/^ \* ?/gm, "")
        : "";
      return [name, `${[`# ${title}`, intro.trim(), ...page.sections].filter(Boolean).join("\n\n")}\n`];
    }),
  );
}
