import type { Gateway } from "../../gateway/gateway.ts";
import type { Server } from "../../gateway/server.ts";
import { ViewFiles } from "../../home/views.ts";

/** What one session knows of its host's views. */
export interface ViewState {
  files: ViewFiles;
  /** The names in the host's list of tools, each with its server if it shows a view to the model's calls. */
  listed: Map<string, Server | undefined>;
  /** The servers whose views the host has read or shown in this session, by name. They may have left the config. */
  opened: Map<string, Server>;
  /** The URIs that the user has agreed may be read. */
  approved: Set<string>;
}

const states = new WeakMap<Gateway, ViewState>();

export function stateOf(gateway: Gateway): ViewState {
  const state = states.get(gateway) ?? {
    files: new ViewFiles(gateway.origin),
    listed: new Map(),
    opened: new Map(),
    approved: new Set(),
  };
  states.set(gateway, state);
  return state;
}

export function noteOpened(gateway: Gateway, server: Server): void {
  const { files, opened } = stateOf(gateway);
  if (!opened.has(server.name)) files.noteServed(server.name);
  opened.set(server.name, server);
}

/** The names of the servers whose views may be running in the host, which can have kept them from any session. */
export function mayBeOpen(gateway: Gateway): string[] {
  const { files, opened } = stateOf(gateway);
  const names = gateway.upstreams.filter(({ hasViews }) => hasViews).map(({ name }) => name);
  return [...new Set([...opened.keys(), ...files.served(names)])];
}
