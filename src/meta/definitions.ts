import type { Gateway } from "../gateway/gateway.ts";
import { firstFew } from "../text/count.ts";
import { clipped, oneLine } from "../text/line.ts";
import type { ToolDefinition } from "../wire/protocol.ts";

// Every word here is paid for in every request to the model.

export const META_TOOL_NAMES: readonly string[] = ["discover", "describe", "call"];

/** Claude Code hides MCP tools behind a search of its own unless they carry this. */
export const ALWAYS_LOAD = { "anthropic/alwaysLoad": true };
export const READ_ONLY = { readOnlyHint: true };
/** Room for the names of about 200 servers, and within the 4,096 characters that Claude Code keeps. */
const SERVER_LIST_CHARS = 3000;
const SERVER_DESCRIPTION_CHARS = 60;
const NAMES_IN_INSTRUCTIONS_CHARS = 300;

export const DISCOVER_PARAMETERS = {
  type: "object",
  properties: {
    query: { type: "string", description: "What you want to do, in English, or a tool name. Omit to browse." },
    server: { type: "string" },
    limit: { type: "integer" },
    offset: { type: "integer" },
  },
};

const DESCRIBE_PARAMETERS = { type: "object", properties: { tool: { type: "string" } }, required: ["tool"] };

export const CALL_PARAMETERS = {
  type: "object",
  properties: {
    tool: { type: "string" },
    // Some hosts empty an object whose schema doesn't say that any key may come.
    args: { type: "object", additionalProperties: true, description: "The tool's arguments" },
    select: { type: "string", description: "JMESPath: return only this part of a JSON result" },
  },
  required: ["tool"],
};

export function metaTools(gateway: Gateway): ToolDefinition[] {
  const canScript = !gateway.single && gateway.builtIn.tools?.permitted.some((tool) => tool.item.name === "run");
  const scripts = canScript
    ? " To loop over or join tools, facade__run({code}) runs JavaScript with await call(tool, args)."
    : "";
  return [
    {
      name: "discover",
      description: `Search the tools of these servers: ${serverSummary(gateway)}. Returns signatures to use with ${runWith(gateway)}.`,
      inputSchema: DISCOVER_PARAMETERS,
      annotations: READ_ONLY,
      _meta: ALWAYS_LOAD,
    },
    {
      name: "describe",
      description: "Get a tool's full definition, when its signature is not enough.",
      inputSchema: DESCRIBE_PARAMETERS,
      annotations: READ_ONLY,
      _meta: ALWAYS_LOAD,
    },
    {
      name: "call",
      description: `Run a tool found with discover.${scripts}`,
      inputSchema: CALL_PARAMETERS,
      _meta: ALWAYS_LOAD,
    },
  ];
}

/**
 * What the host is told at the handshake. Codex shows its model the first 250 characters of this and no definition,
 * but lets it call any tool. With the parameters here, the model needs no step to look them up.
 */
export function instructions(gateway: Gateway): string {
  const upstream = gateway.single ? gateway.upstreams[0]?.instructions : undefined;
  const names = namesWithin(gateway.upstreams, NAMES_IN_INSTRUCTIONS_CHARS);
  return (
    upstream ??
    `Find tools with discover({query, server?}) and describe({tool}). Run with ${runWith(gateway, "({tool, args})")}. Servers: ${names}. Look there before you use a shell or give up.`
  );
}

/** A host may run `facade__read` unasked, where it would ask about `call`. */
function runWith({ single, builtIn }: Gateway, parameters = ""): string {
  const listsRead =
    !single && builtIn.config.used.length > 0 && builtIn.tools?.used.some(({ item }) => item.name === "read");
  return `call${parameters}${listsRead ? ", or facade__read if marked [read]" : ""}`;
}

/** The servers' names, with their descriptions if there is room for all. */
function serverSummary({ upstreams: servers }: Gateway): string {
  const described = servers
    .map(({ name, config: { description } }) =>
      description ? `${name} (${clipped(oneLine(description), SERVER_DESCRIPTION_CHARS)})` : name,
    )
    .join(", ");
  return described && described.length <= SERVER_LIST_CHARS ? described : namesWithin(servers, SERVER_LIST_CHARS);
}

function namesWithin(servers: Gateway["upstreams"], chars: number): string {
  const names = servers.map((server) => server.name);
  let length = 0;
  const fitting = names.filter((name) => {
    length += name.length + 2;
    return length <= chars;
  });
  return firstFew(names, fitting.length) || "(none is configured)";
}
