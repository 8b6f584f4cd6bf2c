import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { type Era, LEGACY_VERSION, META, MODERN_VERSION, type ToolDefinition } from "../../src/wire/protocol.ts";

export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
  /** The era that the host speaks to it. Default: legacy. */
  era?: Era;
  /** It outlives its stdin. */
  needsSignal?: boolean;
  /** Processes that do part of its work and outlive it. */
  daemons?: { pids(): number[]; end(): Promise<void> };
}

export interface ToolResult {
  content: { text?: string }[];
  structuredContent?: unknown;
  isError?: boolean;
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
/** A program that owes an answer and is silent for one to two of these is killed. One timer costs the calls nothing. */
export const SILENCE_MS = 30_000;
const CLIENT_INFO = { name: "bench", version: "1" };
export const HELLO: object = { protocolVersion: LEGACY_VERSION, capabilities: {}, clientInfo: CLIENT_INFO };
export const MODERN_META: object = {
  [META.version]: MODERN_VERSION,
  [META.capabilities]: {},
  [META.clientInfo]: CLIENT_INFO,
};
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
  private heard = true;

  constructor(private readonly program: Program) {
    const { command, args, env, cwd } = program;
    this.child = spawn(command, args, { env, cwd });
    const note = (words: unknown): void => {
      this.stderr = `${this.stderr}${words}`.slice(-2000);
    };
    const watchdog = setInterval(() => {
      if (!this.heard) this.child.kill("SIGKILL");
      this.heard = this.waiting.size === 0;
    }, SILENCE_MS);
    this.child.on("error", note);
    this.child.stdin.on("error", note);
    this.child.stderr.on("data", note);
    this.child.stdout.on("data", (chunk: Buffer) => this.read(chunk));
    this.ended = new Promise((resolve) => {
      this.child.on("close", (code, signal) => {
        clearInterval(watchdog);
        const how = this.heard ? `ended (${signal ?? code})` : "gave no answer in time";
        this.failure = { error: { message: `${args[0]} ${how}\n${this.stderr}` } };
        for (const settle of this.waiting.values()) settle(this.failure);
        resolve();
      });
    });
  }

  /** The program's process and its daemons. */
  get pids(): number[] {
    return [this.child.pid ?? Number.NaN, ...(this.program.daemons?.pids() ?? [])];
  }

  msSinceSpawn(): number {
    return performance.now() - this.spawnedAt;
  }

  async initialize(): Promise<void> {
    const modern = this.program.era === "modern";
    await this.request(modern ? "server/discover" : "initialize", modern ? {} : HELLO);
    if (!modern) this.send({ method: "notifications/initialized" });
  }

  async listTools(): Promise<string[]> {
    return (await this.request<{ tools: ToolDefinition[] }>("tools/list", {})).tools.map((tool) => tool.name);
  }

  async result(call: ToolCall): Promise<ToolResult> {
    const result = await this.request<ToolResult>("tools/call", call);
    if (result.isError) throw new Error(`${call.name} failed: ${JSON.stringify(result.content).slice(0, 1000)}`);
    return result;
  }

  /** The text of the result's first block. */
  async call(call: ToolCall): Promise<string> {
    const text = (await this.result(call)).content[0]?.text;
    if (text === undefined) throw new Error(`${call.name} gave no text`);
    return text;
  }

  request<Result>(method: string, params: object): Promise<Result> {
    return new Promise((resolve, reject) => {
      const settle = ({ result, error }: Reply): void =>
        error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result as Result);
      if (this.failure) return settle(this.failure);
      this.waiting.set(++this.lastId, settle);
      const sent = this.program.era === "modern" ? { _meta: MODERN_META, ...params } : params;
      this.send({ id: this.lastId, method, params: sent });
    });
  }

  async close(): Promise<void> {
    this.child.stdin.end();
    if (this.program.needsSignal) this.child.kill();
    const timer = setTimeout(() => this.child.kill("SIGKILL"), EXIT_WAIT_MS);
    await Promise.all([this.ended, this.program.daemons?.end()]);
    clearTimeout(timer);
  }

  private send(message: object): void {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  private read(chunk: Buffer): void {
    this.heard = true;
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
