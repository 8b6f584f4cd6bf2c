import type { CallToolResult, ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import type * as z from "zod";
import type { Origin } from "../config/origin.ts";

/** A tool of the toolbox, of a module or of the library. Its schema is both advertised and enforced. */
export interface ToolDeclaration<Shape extends z.ZodRawShape = z.ZodRawShape> {
  name: string;
  description: string;
  category?: string;
  annotations?: ToolAnnotations;
  /** An argument that the schema doesn't name is refused. */
  schema: z.ZodObject<Shape> | Shape;
  /** What it throws becomes a result with `isError` and the error's message. */
  handler(args: z.output<z.ZodObject<Shape>>, context: ToolContext): ToolOutput | Promise<ToolOutput>;
}

/** A string becomes one text block, a result is passed on, and other data becomes JSON text. */
export type ToolOutput = string | CallToolResult | object | number | boolean | null | undefined;

/** The part of an origin that tools see. */
export type ToolOrigin = Pick<Origin, "cwd" | "env" | "userHome" | "countProcess">;

export interface ToolContext {
  /** The folder, environment and home folder that the server was started with. They need not be the process's. */
  readonly origin: ToolOrigin;
  /** Aborted when the call is cancelled or times out. */
  readonly signal: AbortSignal;
  /** The same object in all calls to one server: a key for what they share. */
  readonly scope: object;
  /** The host's first root, else `$CLAUDE_PROJECT_DIR`, else the working directory. */
  project(): Promise<string>;
  /** Set in a call that the user may not have been asked about, which is to read nothing outside the project. */
  readonly bounds?: Bounds | undefined;
  /** Shows that the call is alive, which restarts its time-out. */
  progress(message?: string): void;
  /** Has `cleanup` run when the server stops: once, however often it is given. */
  onClose(cleanup: () => Promise<void>): void;
}

export interface Bounds {
  /** The folders that may be read too: the host's roots. */
  folders(): Promise<string[]>;
  /** Tells the model how anything else can be read. */
  advice: string;
}

/** Types a handler's arguments from its schema. */
export function defineTool<Shape extends z.ZodRawShape>(tool: ToolDeclaration<Shape>): ToolDeclaration {
  return tool as unknown as ToolDeclaration;
}
