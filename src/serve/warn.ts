import { printable } from "../text/terminal.ts";

/** Tells the user something on stderr, since stdout belongs to the protocol. */
export function warn(message: string): void {
  // Unlike a write to the stream, the console shrugs off a stderr that the host has closed.
  console.error("mcp-facade: %s", printable(message));
}
