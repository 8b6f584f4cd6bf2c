import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";

export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
}

interface Reply {
  id?: number;
  method?: string;
  result?: unknown;
  error?: { message: string };
}

export interface ToolCall {
  name: string;
  arguments: Record<string, unknown>;
}

const NEWLINE = 10;
/** A contender that hangs fails the run instead of stalling it. */
const LIFETIME_MS = 300_000;
const EXIT_WAIT_MS = 10_000;

/** Starts the program, shakes hands, hands it to `work`, and waits for it to end. */
export async function connected<T>(program: Program, work: (connection: Connection) => Promise<T>): Promise<T> {
  const connection = new Connection(program);
  try {
    await connection.initialize();
    return await work(connection);
  } finally {
    await connection.close();
  }
}

/** The least that a host must do: write lines, find the ends of lines in linear time, and parse every reply. */
export class Connection {
  private readonly spawnedAt = performance.now();
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly ended: Promise<void>;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private pieces: Buffer[] = [];
  private lastId = 0;
  private stderr = "";
  private failure: Reply | undefined;

  constructor({ command, args, env }: Program) {
    this.child = spawn(command, args, { env, timeout: LIFETIME_MS });
    const note = (words: unknown): void => {
      this.stderr += `${words}`;
    };
    this.child.on("error", note);
    this.child.stdin.on("error", note);
    this.child.stderr.on("data", note);
    this.child.stdout.on("data", (chunk: Buffer) => this.read(chunk));
    this.ended = new Promise((resolve) => {
      this.child.on("close", (code, signal) => {
        this.failure = { error: { message: `${args[0]} ended (${signal ?? code})\n${this.stderr}` } };
        for (const settle of this.waiting.values()) settle(this.failure);
        resolve();
      });
    });
  }

  get pid(): number {
    return this.child.pid ?? Number.NaN;
  }

  msSinceSpawn(): number {
    return performance.now() - this.spawnedAt;
  }

  async initialize(): Promise<void> {
    const clientInfo = { name: "bench", version: "1" };
    await this.request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
    this.send({ method: "notifications/initialized" });
  }

  async listTools(): Promise<string[]> {
    const { tools } = await this.request<{ tools: { name: string }[] }>("tools/list", {});
    return tools.map((tool) => tool.name);
  }

  /** The text of the result's first block. */
  async call(call: ToolCall): Promise<string> {
    const { content, isError } = await this.request<{ content: { text?: string }[]; isError?: boolean }>(
      "tools/call",
      call,
    );
    const text = content[0]?.text;
    if (isError || text === undefined) throw new Error(`${call.name} failed: ${JSON.stringify(content)}`);
    return text;
  }

  request<Result>(method: string, params: object): Promise<Result> {
    return new Promise((resolve, reject) => {
      const settle = ({ result, error }: Reply): void =>
        error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result as Result);
      if (this.failure) return settle(this.failure);
      this.waiting.set(++this.lastId, settle);
      this.send({ id: this.lastId, method, params });
    });
  }

  async close(): Promise<void> {
    this.child.stdin.end();
    const timer = setTimeout(() => this.child.kill("SIGKILL"), EXIT_WAIT_MS);
    await this.ended;
    clearTimeout(timer);
  }

  private send(message: object): void {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  private read(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      const last = chunk.subarray(start, end);
      const line = this.pieces.length === 0 ? last : Buffer.concat([...this.pieces, last]);
      this.pieces = [];
      start = end + 1;
      const reply: Reply = JSON.parse(line.toString());
      if (reply.method !== undefined || reply.id === undefined) continue;
      this.waiting.get(reply.id)?.(reply);
      this.waiting.delete(reply.id);
    }
    if (start < chunk.length) this.pieces.push(chunk.subarray(start));
  }
}
