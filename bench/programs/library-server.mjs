// A user's own program on the library: the toolbox with the echo server's tools, on the SDK's stdio transport.
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { createToolboxServer } from "mcp-facade";
import * as z from "zod";
import echoTools from "./echo-tools.mjs";

await createToolboxServer({ tools: echoTools({ z }) }).connect(new StdioServerTransport());
