import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Connection, connected, type ToolCall } from "../harness/connection.ts";
import type { Figures } from "../harness/measure.ts";
import { comparison } from "../harness/table.ts";
import { type Entrant, ORIGINAL_SKIPPED, toolboxes } from "../harness/toolboxes.ts";
import { tokensOf } from "../harness/transcript.ts";
import { PAGES, writeShop } from "../tasks/shop.ts";

interface Task {
  ours(agent: Agent): Promise<unknown>;
  original(agent: Agent): Promise<unknown>;
  /** Judged by what the agent has read, and by the text of all files afterwards. */
  isDone(read: string, sources: string): boolean;
}

const TOTAL = { file: "src/cart.ts", line: 12, character: 2 };
const NEW_TOTAL = "total(): number {\n  return this.items.reduce((sum, item) => sum + item.price * item.count, 0);\n}";
const PAGE_FILES: string[] = Array.from({ length: PAGES }, (_, index) => `src/pages/page${index}.ts`);

const TASKS: Record<string, Task> = {
  "Read a method": {
    ours: (agent) => agent.call("lsp_find_symbol", { symbol: "Cart.total", body: true }),
    original: async (agent) => agent.findTotal(),
    isDone: (read) => read.includes("sum += item.price"),
  },
  "List the functions that call it": {
    ours: (agent) => agent.call("lsp_calls", { symbol: "Cart.total" }),
    async original(agent) {
      agent.grep("  total(");
      await agent.call("lsp_find_references", TOTAL);
      for (const file of ["src/cart.ts", ...PAGE_FILES]) await agent.call("lsp_document_symbols", { file });
    },
    isDone: (read) => read.includes("label") && new Set(read.match(/render\d/g)).size === PAGES,
  },
  "Rename a function and check": {
    async ours(agent) {
      const preview = await agent.call("lsp_rename", { symbol: "formatPrice", newName: "showPrice" });
      await agent.call("lsp_apply", { id: /edit_\w+/.exec(preview)?.[0] });
    },
    async original(agent) {
      agent.grep("function formatPrice");
      await agent.call("lsp_rename", { file: "src/money.ts", line: 1, character: 16, newName: "showPrice" });
      agent.replace(["src/money.ts", "src/cart.ts", ...PAGE_FILES], "formatPrice", "showPrice");
      await agent.call("lsp_diagnostics_directory", { directory: "." });
    },
    isDone: (_read, sources) => !sources.includes("formatPrice") && sources.includes("showPrice(due)"),
  },
  "Rewrite a method and check": {
    async ours(agent) {
      await agent.call("lsp_find_symbol", { symbol: "Cart.total", body: true });
      await agent.call("lsp_edit_symbol", { symbol: "Cart.total", action: "replace", text: NEW_TOTAL });
    },
    async original(agent) {
      agent.replace([TOTAL.file], agent.findTotal(), NEW_TOTAL.replace(/^/gm, "  "));
      await agent.call("lsp_diagnostics_directory", { directory: "." });
    },
    isDone: (_read, sources) => sources.includes("    return this.items.reduce(") && !sources.includes("let sum"),
  },
  "Delete a function if unused": {
    ours: (agent) => agent.call("lsp_edit_symbol", { symbol: "roundCash", action: "delete" }),
    async original(agent) {
      agent.grep("roundCash");
      agent.replace(["src/money.ts"], agent.lines("src/money.ts", 4, 8), "");
    },
    isDone: (_read, sources) => !/roundCash|five cents/.test(sources),
  },
};

/** Five tasks on code, by our tools and by the original's with a host's own search, read and edit. */
export async function symbolTasks(): Promise<string> {
  const dir = mkdtempSync(join(tmpdir(), "facade-bench-"));
  try {
    const entrants = toolboxes(dir);
    const columns: Figures[] = [];
    for (const entrant of entrants) columns.push(await runTasks(entrant));
    return [
      "## Tasks by symbol",
      entrants.length > 1 ? "Ratios are to the original." : ORIGINAL_SKIPPED,
      comparison(entrants, columns),
      `The steps are scripted, with no model, on a generated TypeScript project of ${PAGES + 2} files. ` +
        "Tokens are those of the calls and their results (o200k_base), as structured content where there is some. " +
        "The original is helped by a host's search, read and edit, which here read just the lines needed and edit many files in one step.",
    ].join("\n\n");
  } finally {
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

function runTasks({ name, program, project, complete }: Entrant): Promise<Figures> {
  writeShop(project, 0);
  return connected({ ...program, cwd: project }, async (connection) => {
    // The original's first answers cover one file only.
    const references = (): Promise<string> => connection.call({ name: "lsp_find_references", arguments: TOTAL });
    for (let tries = 0; tries < 60 && !(await references()).includes("page0"); tries++) await sleep(500);
    const figures: Figures = {};
    const all = { steps: 0, tokens: 0 };
    for (const [label, task] of Object.entries(TASKS)) {
      const agent = new Agent(connection, project);
      await (complete ? task.ours(agent) : task.original(agent));
      const sources = agent.files().map((file) => agent.text(file));
      if (!task.isDone(agent.read, sources.join("\n"))) throw new Error(`${name} failed "${label}":\n${agent.read}`);
      for (const unit of ["steps", "tokens"] as const) {
        figures[`${label}, ${unit}`] = agent[unit];
        all[unit] += agent[unit];
      }
    }
    return { ...figures, "All five, steps": all.steps, "All five, tokens": all.tokens };
  });
}

/** Takes a model's steps, and counts them and their tokens. */
class Agent {
  steps = 0;
  tokens = 0;
  read = "";

  constructor(
    private readonly connection: Connection,
    private readonly project: string,
  ) {}

  async call(name: string, args: ToolCall["arguments"]): Promise<string> {
    const { content, structuredContent } = await this.connection.result({ name, arguments: args });
    const shown = structuredContent ? JSON.stringify(structuredContent) : (content[0]?.text ?? "");
    // The scratch folder's random name would cost more than a usual project's path.
    return this.step(name, args, shown.replaceAll(this.project, "/code/shop"));
  }

  grep(pattern: string): void {
    const matches = this.files().flatMap((file) =>
      this.text(file)
        .split("\n")
        .flatMap((line, index) => (line.includes(pattern) ? `${file}:${index + 1}:${line}` : [])),
    );
    this.step("grep", { pattern }, matches.join("\n"));
  }

  lines(file: string, first: number, last: number): string {
    return this.step(
      "read",
      { file, first, last },
      this.text(file)
        .split("\n")
        .slice(first - 1, last)
        .join("\n"),
    );
  }

  findTotal(): string {
    this.grep("  total(");
    return this.lines(TOTAL.file, TOTAL.line, TOTAL.line + 6);
  }

  replace(files: string[], old: string, text: string): void {
    for (const file of files) writeFileSync(join(this.project, file), this.text(file).replaceAll(old, text));
    this.step("edit", { files, old, text }, "Done.");
  }

  files(): string[] {
    const names = readdirSync(join(this.project, "src"), { recursive: true, encoding: "utf8" });
    return names.filter((name) => name.endsWith(".ts")).map((name) => join("src", name));
  }

  text(file: string): string {
    return readFileSync(join(this.project, file), "utf8");
  }

  private step(name: string, args: object, result: string): string {
    this.steps++;
    this.tokens += tokensOf(JSON.stringify({ name, arguments: args })) + tokensOf(result);
    this.read += `${result}\n`;
    return result;
  }
}
