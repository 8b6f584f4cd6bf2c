// A legacy-era MCP server written on bare JSON-RPC, so that it can do what no SDK would let it.
import { appendFileSync, existsSync, readFileSync } from "node:fs";

const text = (value) => ({
  content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }],
});
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const NEVER = new Promise(() => {});
/** Waits until the test opens a gate of its sandbox. */
const opened = async (file) => {
  while (!existsSync(file)) await sleep(5);
};

/** Text that is sent as it is, in place of a stringified result. */
class Raw {
  constructor(member) {
    this.member = member;
  }
}

/**
 * Options: `tools`, `prompts`, `resources`, `resourceTemplates` (lists), `pageSize`, `repeatCursor`, `instructions`,
 * `capabilities`, `hang` and `refuse` (methods), `until` (a gate by method), `askRoots`, `listsRoots` (as prompts),
 * `samplingTools` (listed only to a client that can sample), `lateTools` (added after the first list), `label`, `journal` (a file that
 * gets a line for each message), and `actions` (more tools).
 * Returns `receive(line, send)`, which resolves when the message has been dealt with.
 */
export function createMock(options, sendUnasked) {
  const state = { counter: 0, roots: undefined, hello: undefined, seen: [] };
  const asked = new Map();
  const notify = (send, method, params) => send(JSON.stringify({ jsonrpc: "2.0", method, params }));
  const ask = (send, method, params) =>
    new Promise((resolve) => {
      const id = `ask-${asked.size}`;
      asked.set(id, resolve);
      send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    });

  const actions = {
    echo: (args) => text(args),
    line: (_args, { line }) => text(line),
    raw: ({ result, error, file }) => new Raw(error ? `"error":${error}` : `"result":${result ?? readFileSync(file)}`),
    big: ({ size }) => text("x".repeat(size)),
    pid: () => text(process.pid),
    count: () => text(++state.counter),
    state: () => text(state),
    env: () => text({ env: process.env, cwd: process.cwd() }),
    hang: () => NEVER,
    async work({ steps = 1, everyMs = 0, until, id }, { send, params }) {
      if (until) await opened(until);
      const progressToken = params._meta?.progressToken;
      for (let progress = 1; progress <= steps; progress++) {
        await sleep(everyMs);
        if (steps > 1)
          notify(send, "notifications/progress", { progressToken, progress, total: steps, message: "busy" });
      }
      return text(id ?? "done");
    },
    async ask({ method, params, withdraw }, { send }) {
      state.counter++;
      const answer = ask(send, method, params);
      if (!withdraw) return text(await answer);
      await opened(withdraw);
      notify(send, "notifications/cancelled", { requestId: `ask-${asked.size - 1}` });
      return text("withdrawn");
    },
    notify({ method, params, times = 1, unasked }, { send }) {
      if (unasked) setImmediate(() => notify(sendUnasked, method, params));
      else for (let sent = 0; sent < times; sent++) notify(send, method, params);
      return text("sent");
    },
    add({ list = "tools", item, quietly }, { send }) {
      lists[list].push(item);
      if (!quietly) notify(send, `notifications/${list}/list_changed`);
      return text("added");
    },
    ...options.actions,
  };
  const lists = {
    tools: options.tools ?? Object.keys(actions).map((name) => ({ name, inputSchema: { type: "object" } })),
    prompts: options.prompts ?? [],
    resources: options.resources?.map((item) => ({ ...item, name: item.name.replace("$CWD", process.cwd()) })) ?? [],
    resourceTemplates: options.resourceTemplates ?? [],
  };
  const page = (list) => (params) => {
    const from = Number(params.cursor ?? 0);
    const to = from + (options.pageSize ?? Number.POSITIVE_INFINITY);
    const more = to < lists[list].length || options.endless;
    return {
      [list]: lists[list].slice(from, to),
      nextCursor: more ? `${to}` : options.repeatCursor && `${from}`,
      ...options.listExtras,
    };
  };
  const methods = {
    initialize(params) {
      state.hello = params;
      const capabilities = options.capabilities ?? {
        tools: { listChanged: true },
        logging: {},
        ...(options.prompts && { prompts: {}, completions: {} }),
        ...((options.resources || options.resourceTemplates) && { resources: { subscribe: true } }),
      };
      if (params.capabilities.sampling) lists.tools.push(...(options.samplingTools ?? []));
      const serverInfo = { name: "mock", version: options.release ?? "1" };
      return {
        protocolVersion: options.version ?? params.protocolVersion,
        capabilities,
        serverInfo,
        instructions: options.instructions,
      };
    },
    ping: () => ({}),
    "logging/setLevel": () => ({}),
    "tools/list"(params) {
      if (options.lateTools?.length) {
        const late = options.lateTools.splice(0);
        setTimeout(() => {
          lists.tools.push(...late);
          notify(sendUnasked, "notifications/tools/list_changed");
        }, 50);
      }
      return page("tools")(params);
    },
    "prompts/list": page("prompts"),
    "resources/list": page("resources"),
    "resources/templates/list": page("resourceTemplates"),
    "resources/read": ({ uri }) => ({ contents: [{ uri, text: `${options.label} has ${uri}` }] }),
    "resources/subscribe": () => ({}),
    "resources/unsubscribe": () => ({}),
    "prompts/get": (params) => ({
      messages: [{ role: "user", content: text([options.label, params.name, params.arguments]).content[0] }],
    }),
    "completion/complete": ({ ref }) => ({ completion: { values: [`${options.label}:${ref.name ?? ref.uri}`] } }),
    "tools/call": (params, context) =>
      Object.hasOwn(actions, params.name)
        ? actions[params.name](params.arguments ?? {}, { ...context, params, text })
        : text({ label: options.label, ran: params.name, args: params.arguments }),
  };

  return async function receive(line, send = sendUnasked) {
    const { id, method, params = {}, result, error } = JSON.parse(line);
    if (!method) return asked.get(id)?.(result ?? { error });
    if (options.journal) appendFileSync(options.journal, `${JSON.stringify({ pid: process.pid, method, params })}\n`);
    if (method !== "tools/call" && state.seen.length < 1000) state.seen.push(method);
    if (options.askRoots && ["notifications/initialized", "notifications/roots/list_changed"].includes(method)) {
      state.roots = await ask(sendUnasked, "roots/list");
      if (options.listsRoots) {
        lists.prompts = state.roots.roots.map(({ uri }) => ({ name: uri.split("/").at(-1) }));
        notify(sendUnasked, "notifications/prompts/list_changed");
      }
    }
    if (id === undefined || options.hang?.includes(method)) return options.hang?.includes(method) ? NEVER : undefined;
    if (options.until?.[method]) await opened(options.until[method]);
    const known = Object.hasOwn(methods, method) && !options.refuse?.includes(method);
    const answer = known
      ? await methods[method](params, { send, line })
      : new Raw('"error":{"code":-32601,"message":"no such method"}');
    send(
      `{${answer instanceof Raw ? answer.member : `"result":${JSON.stringify(answer)}`},"jsonrpc":"2.0","id":${JSON.stringify(id)}}`,
    );
  };
}
