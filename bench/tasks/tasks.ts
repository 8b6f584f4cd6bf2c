import { type Entity, type Incident, incidents, logLines, services } from "./company.ts";

/** Calls a tool as the model would, and returns the text that it reads. */
export type Call = (tool: string, args: Record<string, unknown>) => Promise<string>;

export interface Task {
  name: string;
  data: string;
  /** With the narrowest calls that the servers offer. The code here stands for the model's reading. */
  plain(call: Call): Promise<string[]>;
  /** It looks at one record first, since nobody writes a query for data of unknown shape. */
  gateway(call: Call): Promise<string[]>;
}

export const INCIDENTS: string = JSON.stringify(incidents);
export const LOG = `${logLines.join("\n")}\n`;
export const GRAPH: string = services.map((entity) => JSON.stringify({ type: "entity", ...entity })).join("\n");

const JOIN = `const incidents = await call("files__read_text_file", { path: "incidents.json" });
const open = incidents.filter((incident) => incident.state === "open");
const { entities } = await call("memory__open_nodes", { names: open.map((incident) => incident.service) });
return open.map(({ id, service }) => id + " " + entities.find((e) => e.name === service).observations.find((o) => o.startsWith("owner")));`;

export const TASKS: Task[] = [
  {
    name: "Services with no on-call rota (`select`)",
    data: `${services.length} records, ${kilobytes(GRAPH)}`,
    async plain(call) {
      const entities: Entity[] = JSON.parse(await call("memory__read_graph", {})).entities;
      return entities.filter((entity) => !observation(entity, "on-call")).map(({ name }) => name);
    },
    async gateway(call) {
      const tool = "memory__read_graph";
      await call("call", { tool, select: "entities[0]" });
      const select = "entities[?length(observations[?starts_with(@, 'on-call')]) == `0`].name";
      return JSON.parse(await call("call", { tool, select }));
    },
  },
  {
    name: "Owners of the open incidents (`facade__run`)",
    data: `${incidents.length} records, ${kilobytes(INCIDENTS)}, and the above`,
    async plain(call) {
      const all: Incident[] = JSON.parse(await call("files__read_text_file", { path: "incidents.json" }));
      const open = all.filter(({ state }) => state === "open");
      const names = open.map(({ service }) => service);
      const entities: Entity[] = JSON.parse(await call("memory__open_nodes", { names })).entities;
      const owners = new Map(entities.map((entity) => [entity.name, observation(entity, "owner")]));
      return open.map(({ id, service }) => `${id} ${owners.get(service)}`);
    },
    async gateway(call) {
      const args = { path: "incidents.json" };
      const { service } = JSON.parse(await call("call", { tool: "files__read_text_file", args, select: "[0]" }));
      await call("call", { tool: "memory__open_nodes", args: { names: [service] } });
      return JSON.parse(await call("call", { tool: "facade__run", args: { code: JOIN } }));
    },
  },
  {
    name: "The error in a log (`facade__result`)",
    data: `${logLines.length.toLocaleString("en")} lines, ${kilobytes(LOG)}`,
    async plain(call) {
      const log = await call("files__read_text_file", { path: "service.log" });
      return log.split("\n").filter((line) => line.includes("ERROR"));
    },
    async gateway(call) {
      const preview = await call("call", { tool: "files__read_text_file", args: { path: "service.log" } });
      const args = { handle: /res_\w+/.exec(preview)?.[0], grep: "ERROR" };
      const found = await call("call", { tool: "facade__result", args });
      return found.match(/(?<=^line \d+, offset \d+: ).*/gm) ?? [];
    },
  },
];

function observation({ observations }: Entity, start: string): string | undefined {
  return observations.find((text) => text.startsWith(start));
}

function kilobytes(text: string): string {
  return `${Math.round(Buffer.byteLength(text) / 1000)} KB`;
}
