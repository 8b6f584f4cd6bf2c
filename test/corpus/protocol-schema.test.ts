import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { describe, expect, test } from "vitest";
import { FACADE, sandbox } from "../support/sandbox.ts";
import { sdkClient, sdkServer } from "../support/sdk-peers.ts";
import { outsideData } from "./outside-data.ts";

const FOLDER = outsideData("mcp-schema");
const RESULT_TYPES = {
  initialize: "InitializeResult",
  "server/discover": "DiscoverResult",
  "tools/list": "ListToolsResult",
  "tools/call": "CallToolResult",
  "prompts/list": "ListPromptsResult",
  "prompts/get": "GetPromptResult",
  "resources/list": "ListResourcesResult",
  "resources/templates/list": "ListResourceTemplatesResult",
  "resources/read": "ReadResourceResult",
  "completion/complete": "CompleteResult",
  "elicitation/create": "ElicitResult",
  "sampling/createMessage": "CreateMessageResult",
  "roots/list": "ListRootsResult",
};

/** The program, with all that it reads and writes copied to two files. */
const recorded = ({ command, args }, file) => ({
  command: "sh",
  args: ["-c", 'tee -a "$0.in" | "$@" | tee -a "$0.out"', file, command, ...args],
});
const messagesIn = (file) =>
  readFileSync(file, "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** What is wrong with the messages that the gateway sent in `role`, given those that it received. */
function faults(sent, received, role, era) {
  const schemas = Object.fromEntries(
    ["2025-11-25", "2026-07-28"].map((revision) => [
      revision,
      JSON.parse(readFileSync(join(FOLDER, `${revision}.json`), "utf8")),
    ]),
  );
  return sent.flatMap((message) => {
    // A legacy opening is how a modern server is recognised.
    const { $defs } = schemas[era === "legacy" || message.method === "initialize" ? "2025-11-25" : "2026-07-28"];
    const method = received.findLast((request) => request.method && request.id === message.id)?.method;
    const [type, value] = message.method
      ? [role + (message.id === undefined ? "Notification" : "Request"), message]
      : message.error
        ? ["JSONRPCErrorResponse", message]
        : [
            message.result.resultType === "input_required"
              ? "InputRequiredResult"
              : (RESULT_TYPES[method] ?? "EmptyResult"),
            message.result,
          ];
    return new Validator({ $ref: `#/$defs/${type}`, $defs: structuredClone($defs) }, "2020-12").validate(value).valid
      ? []
      : [{ type, message }];
  });
}

describe.skipIf(!FOLDER).each(["legacy", "modern"])("for a %s host", (era) => {
  test.each(["legacy", "modern"])("and a %s server, all that is sent fits the protocol's schema", async (kind) => {
    const box = sandbox();
    const { upstream, events } = await sdkServer(box, kind);
    const [front, back] = [join(box.dir, "front"), join(box.dir, "back")];
    box.configure({ s: { upstream: recorded(upstream, back), used: ["*"] } });
    const { client, use, watch, heard } = await sdkClient(
      box,
      era,
      recorded({ command: process.execPath, args: [FACADE] }, front),
    );

    await Promise.all([
      client.listTools(),
      client.listPrompts(),
      client.listResources(),
      client.listResourceTemplates(),
    ]);
    await watch("note://today");
    for (const name of ["discover", "describe", "s__interview", "s__report", "s__touch", "s__grow"])
      await use({ name }, { onprogress() {} });
    await client.getPrompt({ name: "s__hello" });
    await client.readResource({ uri: "note://today" });
    await client.complete({ ref: { type: "ref/prompt", name: "s__hello" }, argument: { name: "a", value: "" } });
    await expect(use({ name: "s__absent" })).rejects.toThrow();
    await expect(use({ name: "s__wait" }, { timeout: 500 })).rejects.toThrow();
    await expect.poll(events).toContain("aborted");
    await expect.poll(() => heard("notifications/tools/list_changed")).toHaveLength(1);

    const [toHost, toServer] = [messagesIn(`${front}.out`), messagesIn(`${back}.in`)];
    expect(Math.min(toHost.length, toServer.length)).toBeGreaterThan(15);
    expect(faults(toHost, messagesIn(`${front}.in`), "Server", era)).toEqual([]);
    expect(faults(toServer, messagesIn(`${back}.out`), "Client", kind)).toEqual([]);
  });
});
