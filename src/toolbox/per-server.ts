import type { ToolContext } from "../tools/tool.ts";

/** State that the calls to one server share, and that is closed with it. A process may hold several servers. */
export function perServer<State>(
  create: () => State,
  close?: (state: State) => Promise<unknown>,
): (context: ToolContext) => State {
  const states = new WeakMap<object, State>();
  return ({ scope, onClose }) => {
    const known = states.get(scope);
    if (known) return known;
    const state = create();
    states.set(scope, state);
    onClose(async () => {
      states.delete(scope);
      await close?.(state);
    });
    return state;
  };
}
