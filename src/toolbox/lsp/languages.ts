import { basename, extname } from "node:path";
import type { LanguageServerConfig } from "../../config/types.ts";

export interface Language {
  /** Its key under `languageServers` in the config. */
  id: string;
  name: string;
  /** The protocol's language id for each extension. */
  ids: Readonly<Record<string, string>>;
  /** In order of preference. */
  servers: readonly ServerSpec[];
  install: string;
  /** Files that mark the root of a workspace. */
  roots?: readonly string[];
  /** Names of further files that a server reads as it starts. */
  settings?: RegExp;
  /** Further extensions that its files can import. */
  imports?: readonly string[];
  /** Settings, by section, without which its server reports no problems. */
  configuration?: Readonly<Record<string, object>>;
  /** Not program code, so left out of a directory check. */
  data?: true;
  /** What the user's config says of it. */
  config?: LanguageServerConfig;
}

export interface ServerSpec {
  program: string;
  args: string[];
  initializationOptions?: object;
  /** The log line before which its answers cover only part of the workspace. */
  readyLog?: RegExp;
  /** The log line that says its back end has died, though the server still answers. */
  fatalLog?: RegExp;
  /** Commands that do nothing but ask the client to apply an edit. */
  editCommands?: readonly string[];
  /** The message by which it says that it did not check a file. */
  notChecked?: RegExp;
}

export const TSSERVER: ServerSpec = {
  ...server("typescript-language-server --stdio"),
  // The syntax server answers from one file alone while the project loads. Typing acquisition would run npm.
  initializationOptions: { tsserver: { useSyntaxServer: "never" }, disableAutomaticTypingAcquisition: true },
  fatalLog: /\[tsserver\] Exited\. Code/,
};
export const NATIVE_TYPESCRIPT: ServerSpec = server("tsc --lsp --stdio");

const TYPESCRIPT: Language = {
  id: "typescript",
  name: "TypeScript and JavaScript",
  ids: {
    ...ids("typescript", "ts mts cts"),
    ...ids("javascript", "js mjs cjs"),
    tsx: "typescriptreact",
    jsx: "javascriptreact",
  },
  servers: [TSSERVER],
  install: "npm install -g typescript-language-server typescript@5 (TypeScript 7 needs neither: it is its own server)",
  roots: ["tsconfig.json", "jsconfig.json", "package.json"],
  settings: /^([tj]sconfig.*\.json|package-lock\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?|node_modules)$/,
  imports: ["json"],
};

const PYRIGHT_READY = /^(Found \d+ source files?|No source files found)/;
const PYTHON: Language = {
  id: "python",
  name: "Python",
  ids: ids("python", "py pyw pyi"),
  servers: [
    { ...server("basedpyright-langserver --stdio"), readyLog: PYRIGHT_READY },
    { ...server("pyright-langserver --stdio"), readyLog: PYRIGHT_READY },
    server("ty server"),
    server("pylsp"),
  ],
  install: "npm install -g pyright (or basedpyright, ty or python-lsp-server, with pip or uv)",
  roots: ["pyproject.toml", "pyrightconfig.json", "ty.toml", "setup.py", "setup.cfg"],
  settings: /^site-packages$/,
};

const VSCODE_SERVERS = "npm install -g vscode-langservers-extracted";

export const LANGUAGES: readonly Language[] = [
  TYPESCRIPT,
  PYTHON,
  {
    ...language("Rust", ids("rust", "rs"), "rust-analyzer", "rustup component add rust-analyzer"),
    roots: ["Cargo.toml"],
  },
  {
    id: "go",
    name: "Go",
    ids: ids("go", "go"),
    servers: [
      {
        ...server("gopls serve"),
        // The diagnostics that it publishes come in stages, the first of which may be empty, and none is marked as the
        // last.
        initializationOptions: { pullDiagnostics: true },
        editCommands: ["gopls.apply_fix"],
        notChecked: /no package(s found| metadata)|build tags|excluded due to/i,
      },
    ],
    install: "go install golang.org/x/tools/gopls@latest",
    roots: ["go.mod", "go.work"],
    settings: /^go\.sum$/,
  },
  {
    id: "c",
    name: "C and C++",
    ids: { ...ids("c", "c h"), ...ids("cpp", "cpp cc cxx hpp hxx") },
    servers: [
      {
        ...server("clangd --log=error --limit-references=0 --rename-file-limit=0"),
        editCommands: ["clangd.applyTweak", "clangd.applyFix"],
      },
    ],
    install: "your system's clangd or LLVM package",
    roots: ["compile_commands.json", "compile_flags.txt", ".clangd"],
    imports: ["hh", "inc", "inl", "ipp", "tcc", "tpp", "def"],
  },
  {
    ...language("Java", ids("java", "java"), "jdtls", "see github.com/eclipse-jdtls/eclipse.jdt.ls"),
    roots: ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
  },
  {
    ...language("JSON", { json: "json", jsonc: "jsonc" }, "vscode-json-language-server --stdio", VSCODE_SERVERS),
    configuration: { json: { validate: { enable: true } } },
    data: true,
  },
  {
    ...language("HTML", ids("html", "html htm"), "vscode-html-language-server --stdio", VSCODE_SERVERS),
    configuration: { html: {}, css: {}, javascript: {}, "js/ts": {} },
    data: true,
  },
  {
    ...language(
      "CSS",
      { css: "css", scss: "scss", less: "less" },
      "vscode-css-language-server --stdio",
      VSCODE_SERVERS,
    ),
    configuration: { css: {}, scss: {}, less: {} },
    data: true,
  },
  {
    ...language("YAML", ids("yaml", "yaml yml"), "yaml-language-server --stdio", "npm install -g yaml-language-server"),
    data: true,
  },
  {
    ...language("Vue", ids("vue", "vue"), "vue-language-server --stdio", "npm install -g @vue/language-server"),
    roots: ["package.json"],
    imports: ["ts", "js"],
  },
  {
    ...language("PHP", ids("php", "php phtml"), "intelephense --stdio", "npm install -g intelephense"),
    roots: ["composer.json"],
  },
  {
    ...language(
      "Ruby",
      { ...ids("ruby", "rb rake gemspec"), erb: "erb" },
      "solargraph stdio",
      "gem install solargraph",
    ),
    roots: ["Gemfile"],
  },
  {
    ...language("Lua", ids("lua", "lua"), "lua-language-server", "see github.com/LuaLS/lua-language-server"),
    roots: [".luarc.json"],
  },
  {
    ...language("Kotlin", ids("kotlin", "kt kts"), "kotlin-lsp --stdio", "see github.com/Kotlin/kotlin-lsp"),
    roots: ["pom.xml", "settings.gradle", "settings.gradle.kts"],
  },
  {
    ...language("Elixir", ids("elixir", "ex exs heex eex"), "elixir-ls", "see github.com/elixir-lsp/elixir-ls"),
    roots: ["mix.exs"],
  },
  {
    ...language("C#", ids("csharp", "cs"), "omnisharp -lsp", "see github.com/OmniSharp/omnisharp-roslyn"),
    settings: /\.(csproj|sln)$/,
  },
  {
    ...language("Dart", ids("dart", "dart"), "dart language-server --protocol=lsp", "the Dart SDK"),
    roots: ["pubspec.yaml"],
  },
  { ...language("Swift", ids("swift", "swift"), "sourcekit-lsp", "the Swift toolchain"), roots: ["Package.swift"] },
  language(
    "Verilog",
    { ...ids("verilog", "v vh"), ...ids("systemverilog", "sv svh") },
    "verible-verilog-ls --rules_config_search",
    "see github.com/chipsalliance/verible",
  ),
];

export function languageIdOf(path: string, { id, ids }: Language): string {
  return /^[tj]sconfig.*\.json$/.test(basename(path)) ? "jsonc" : (ids[extensionOf(path)] ?? id);
}

export function extensionOf(path: string): string {
  return extname(path).slice(1).toLowerCase();
}

function language(name: string, ids: Language["ids"], command: string, install: string): Language {
  return { id: Object.values(ids)[0] ?? name, name, ids, servers: [server(command)], install };
}

function server(command: string): ServerSpec {
  const [program = "", ...args] = command.split(" ");
  return { program, args };
}

function ids(id: string, extensions: string): Record<string, string> {
  return Object.fromEntries(extensions.split(" ").map((extension) => [extension, id]));
}
