import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createMessageConnection } from "vscode-jsonrpc/node";
import { TSSERVER } from "../../src/toolbox/lsp/languages.ts";
import { type Connection, connected } from "../harness/connection.ts";
import { median, msOf } from "../harness/measure.ts";
import { rounded, table } from "../harness/table.ts";
import { type Entrant, ours } from "../harness/toolboxes.ts";
import { writeShop } from "../tasks/shop.ts";

const SIZES = [200, 20_000];
const WARM_UP = 30;
const ROUNDS = 61;
const AT = { file: "src/cart.ts", line: 12, character: 2 };
const METHODS = { lsp_hover: "textDocument/hover", lsp_find_references: "textDocument/references" };

/** What the toolbox adds to the time of the language server alone. */
export async function symbolSpeed(): Promise<string> {
  const rows: string[][] = [];
  for (const size of SIZES) {
    const dir = mkdtempSync(join(tmpdir(), "facade-bench-"));
    try {
      const entrant = ours(dir);
      writeShop(entrant.project, size);
      const program = { ...entrant.program, cwd: entrant.project };
      rows.push(...(await connected(program, (connection) => measure(entrant, connection, size))));
    } finally {
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    }
  }
  return [
    "## Language server calls",
    table(["", "Server alone, ms", "Through the toolbox, ms", "Added, ms"], rows),
    `Medians of ${ROUNDS} warm calls to ${TSSERVER.program}, taken in turns. ` +
      "After them a file is edited, and the very next answer must show the edit.",
  ].join("\n\n");
}

async function measure({ project, program }: Entrant, connection: Connection, size: number): Promise<string[][]> {
  const child = spawn(TSSERVER.program, TSSERVER.args, {
    cwd: project,
    env: program.env,
    stdio: ["pipe", "pipe", "ignore"],
  });
  const exited = once(child, "exit");
  const server = createMessageConnection(child.stdout, child.stdin);
  server.listen();
  try {
    const { initializationOptions } = TSSERVER;
    const rootUri = pathToFileURL(project).href;
    await server.sendRequest("initialize", {
      processId: process.pid,
      rootUri,
      capabilities: {},
      initializationOptions,
    });
    const uri = pathToFileURL(join(project, AT.file)).href;
    const text = readFileSync(join(project, AT.file), "utf8");
    await server.sendNotification("textDocument/didOpen", {
      textDocument: { uri, text, languageId: "typescript", version: 1 },
    });
    const position = { line: AT.line - 1, character: AT.character };
    const params = { textDocument: { uri }, position, context: { includeDeclaration: true } };

    const rows: string[][] = [];
    for (const [name, method] of Object.entries(METHODS)) {
      const [direct, through]: [number[], number[]] = [[], []];
      for (let round = 0; round < WARM_UP + ROUNDS; round++) {
        direct.push(await msOf(() => server.sendRequest(method, params)));
        through.push(await msOf(() => connection.call({ name, arguments: AT })));
      }
      const [alone, whole] = [median(direct.slice(WARM_UP)), median(through.slice(WARM_UP))];
      rows.push([`\`${name}\`, ${rounded(size)} files`, ...[alone, whole, whole - alone].map(rounded)]);
    }
    writeFileSync(
      join(project, "src/other/part0/module0.ts"),
      'import { Cart } from "../../cart";\nnew Cart([]).total();\n',
    );
    const answer = await connection.call({ name: "lsp_find_references", arguments: AT });
    if (!answer.includes("new Cart([]).total();")) throw new Error(`An edit was missed:\n${answer}`);
    return rows;
  } finally {
    server.dispose();
    child.stdin.end();
    child.kill();
    await exited;
  }
}
