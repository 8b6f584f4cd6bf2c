/** Code to put before and after a pattern that is no whole program, and the patterns that it is for. */
export type Frame = readonly [before: string, after: string, only?: RegExp];

export interface Language {
  extensions: readonly string[];
  /** The kind of a file's top node. */
  root: string;
  /** Where a pattern may stand, in the order to try. Failing these, it stands alone. */
  frames?: readonly Frame[];
  /** Another grammar to match with, where this one cannot hold a meta-variable. */
  matchAs?: "javascript";
  /** A kind of node that can be empty in valid code. Any other empty node stands for something missing. */
  mayBeEmpty?: string;
  /** Kinds of list in which the grammar accepts a comma with nothing before it, though the language does not. */
  laxLists?: readonly string[];
  /** What starts a comment that runs to the end of the line, if not `//`. Empty where there is none. */
  lineComment?: string;
  /** A body cannot be one bare statement, as in `if (a) b;`. */
  closesBodies?: true;
  /** Indentation has meaning, so captured lines must move with their place. Names the kind of node that must not. */
  indented?: { except?: string };
  /** The kinds of node that round brackets make of a value or a type. None in a language without operators. */
  brackets?: readonly string[];
  /** What is valid only as an argument of a call, such as `...rest` or `key=1`. */
  argumentOnly?: RegExp;
  /** JavaScript, or a language that extends it. */
  isScript?: true;
  /** The grammar groups operators differently from the compiler. */
  hasLoosePrecedence?: true;
  /** Selects what the grammar takes for the function of a call, though it is an operation that ends in the function. */
  misreadCallee?: string;
}

/**
 * Keeps statements out of a frame for values, where the grammar would take a keyword for a name and read `return -1` as
 * a subtraction.
 */
const NO_STATEMENT =
  /^(?!(return|break|continue|fallthrough|goto|throw|yield|if|for|foreach|while|switch|using|lock|defer|go|import)\b)/;
const MEMBER = /^(\[|(public|private|protected|internal|override|virtual|abstract|static|async|void)\b)/;

const ALONE: Frame = ["", ""];
const inClass = (only: RegExp): Frame => ["class Frame {\n", "\n}", only];
const asValue = (before: string, after: string): Frame => [before, after, NO_STATEMENT];
const BRACKETS = ["parenthesized_expression"];
const WITH_TYPES = [...BRACKETS, "parenthesized_type"];
const LABELLED = /^\w+:(?!:)/;
const SCRIPT = {
  isScript: true as const,
  brackets: BRACKETS,
  argumentOnly: /^\.\.\./,
  root: "program",
  frames: [ALONE, inClass(NO_STATEMENT), asValue("frame = {\n", "\n}")],
  laxLists: ["arguments", "object"],
};
// At the top of a file, C reads `f(x)` as a declaration, and Go reads `a.f(x)` as a conversion.
const C = { root: "translation_unit", brackets: BRACKETS, frames: [asValue("int frame = ", ";")] };
const HASHED = { lineComment: "#", closesBodies: true } as const;
const MARKUP = { lineComment: "", closesBodies: true } as const;

const TABLE = {
  javascript: { extensions: ["js", "mjs", "cjs", "jsx"], ...SCRIPT },
  typescript: { extensions: ["ts", "mts", "cts"], ...SCRIPT, brackets: WITH_TYPES },
  tsx: { extensions: ["tsx"], ...SCRIPT, brackets: WITH_TYPES },
  python: {
    extensions: ["py", "pyi", "pyw"],
    root: "module",
    ...HASHED,
    indented: { except: "string" },
    brackets: [...BRACKETS, "tuple"],
    argumentOnly: /^(\*|\w+\s*=(?!=))/,
  },
  ruby: {
    extensions: ["rb"],
    root: "program",
    ...HASHED,
    brackets: ["parenthesized_statements"],
    argumentOnly: /^([*&]|\w+:(?!:))/,
  },
  go: {
    extensions: ["go"],
    root: "source_file",
    brackets: WITH_TYPES,
    argumentOnly: /\.\.\.$/,
    frames: [asValue("var frame = ", "\n")],
  },
  rust: {
    extensions: ["rs"],
    root: "source_file",
    mayBeEmpty: "string_content",
    brackets: [...BRACKETS, "tuple_type", "token_tree"],
  },
  java: {
    extensions: ["java"],
    root: "program",
    brackets: BRACKETS,
    frames: [ALONE, asValue("class Frame { int frame = ", "; }")],
  },
  kotlin: {
    extensions: ["kt", "kts"],
    root: "source_file",
    brackets: WITH_TYPES,
    argumentOnly: /^(\*|\w+\s*=(?!=))/,
    hasLoosePrecedence: true,
  },
  swift: {
    extensions: ["swift"],
    root: "source_file",
    brackets: ["tuple_expression", "tuple_type"],
    argumentOnly: LABELLED,
    misreadCallee: "call_expression > :is(additive_expression, multiplicative_expression, prefix_expression)",
    hasLoosePrecedence: true,
  },
  c: { extensions: ["c", "h"], ...C },
  cpp: { extensions: ["cpp", "cc", "cxx", "hpp", "hh", "hxx", "h"], ...C, mayBeEmpty: "raw_string_content" },
  csharp: {
    extensions: ["cs"],
    root: "compilation_unit",
    brackets: BRACKETS,
    argumentOnly: /^((ref|out|in)\s|\w+:(?!:))/,
    frames: [inClass(MEMBER), asValue("var frame = ", ";")],
  },
  html: { extensions: ["html", "htm"], root: "document", ...MARKUP, mayBeEmpty: "raw_text" },
  css: {
    extensions: ["css"],
    root: "stylesheet",
    ...MARKUP,
    frames: [ALONE, ["frame {", "}"], ["frame { frame: ", "}"]],
  },
  json: {
    extensions: ["json"],
    root: "document",
    matchAs: "javascript",
    frames: [
      ["frame = ", ";"],
      ["frame = {", "}"],
    ],
  },
  yaml: { extensions: ["yaml", "yml"], root: "stream", ...HASHED, indented: {} },
} satisfies Record<string, Language>;

export type LanguageName = keyof typeof TABLE;
export const LANGUAGES: Readonly<Record<LanguageName, Language>> = TABLE;
