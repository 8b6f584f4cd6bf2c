// How a competent model does a task in each set-up. It uses no name or argument that it has not been shown.
import type { Driver, Need, Script, ServerCall } from "./driver.ts";
import type { Task } from "./tasks.ts";

export const GATEWAY = "facade";

/** With the host's own search, over its own servers or over what the gateway lists. */
export function* byHostSearch(driver: Driver, task: Task, firstRequest: string, isListed = false): Script {
  const route = (call: ServerCall): ServerCall => (isListed ? gateway(nameOf(call).toLowerCase(), call.args) : call);
  const hidden = task.calls.filter((call) => !driver.defines(firstRequest, route(call)));
  const needs = needsOf({ ...task, calls: hidden });
  if (needs.length > 0) yield* driver.search(needs, isListed ? GATEWAY : undefined);
  yield* making(task, route);
}

/** As `byDiscover`, for a model that first looks up the meta-tools with the host's search. */
export function* byBothSearches(driver: Driver, task: Task): Script {
  const tools = ["discover", "describe", "call", "facade__read"];
  yield* driver.search([{ server: GATEWAY, query: tools.join(" "), tools }]);
  yield* byDiscover(task);
}

/** Whether a request tells the model the meta-tools' parameters, by their definitions or in the instructions. */
export function showsMetaTools(driver: Driver, request: string): boolean {
  const isShown = (tool: string): boolean =>
    driver.defines(request, gateway(tool, {})) || request.includes(` ${tool}({`);
  return ["discover", "describe", "call"].every(isShown);
}

/** With `discover`, and with `describe` for a tool whose signature lacks a key that the call needs. */
export function* byDiscover(task: Task): Script {
  let hits = "";
  const lineOf = (call: ServerCall): string =>
    hits.split("\n").find((line) => line.startsWith(`${nameOf(call)}(`)) ?? "";
  const unseen = (): Need[] => needsOf({ ...task, calls: task.calls.filter((call) => !lineOf(call)) });
  hits += yield unseen().map(({ server, query }) => gateway("discover", { query, server }));
  if (unseen().length > 0)
    hits += `\n${yield unseen().map(({ server }) => gateway("discover", { server, limit: 50 }))}`;
  if (unseen().length > 0) throw new Error(`discover did not show every tool:\n${hits}`);

  const signatureOf = (call: ServerCall): string[] => lineOf(call).split(" — ")[0]?.split(/\W+/) ?? [];
  const unclear = task.calls.filter((call) => !keysIn(call.args).every((key) => signatureOf(call).includes(key)));
  let describes = unclear.map((call) => gateway("describe", { tool: nameOf(call) }));
  // Only the first call has to wait for a definition. The others' come along with it.
  if (task.calls[0] && unclear.includes(task.calls[0])) {
    yield describes;
    describes = [];
  }
  yield* making(task, (call) => routeOf(call, lineOf(call)), describes);
}

/** The call that a line of `discover` advises. */
export function routeOf(call: ServerCall, line: string): ServerCall {
  const listed = /as your tool ([\w-]+)/.exec(line)?.[1];
  if (listed) return gateway(listed, call.args);
  return gateway(/\[read\b/.test(line) ? "facade__read" : "call", { tool: nameOf(call), args: call.args });
}

export function gateway(tool: string, args: Record<string, unknown>): ServerCall {
  return { server: GATEWAY, tool, args };
}

export function nameOf({ server, tool }: ServerCall): string {
  return `${server}__${tool}`;
}

function* making(task: Task, route: (call: ServerCall) => ServerCall, besideFirst: ServerCall[] = []): Script {
  for (const [index, call] of task.calls.entries()) {
    const result = yield [route(call), ...(index === 0 ? besideFirst : [])];
    if (!result.includes(call.expected)) throw new Error(`${nameOf(call)} gave no "${call.expected}": ${result}`);
  }
}

function needsOf({ queries, calls }: Task): Need[] {
  return Object.entries(queries)
    .map(([server, query]) => ({
      server,
      query,
      tools: calls.filter((call) => call.server === server).map(({ tool }) => tool),
    }))
    .filter(({ tools }) => tools.length > 0);
}

function keysIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return [...(Array.isArray(value) ? [] : Object.keys(value)), ...Object.values(value).flatMap(keysIn)];
}
