import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Json } from "../../src/wire/json.ts";
import { Peer } from "../../src/wire/peer.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test.each([
  ["the only open request fails", "ask error", ["broken"]],
  ["its real reply wins", "ask error 1", ["answered"]],
  ["of two, neither is guessed at", "ask ask error", ["open", "open"]],
  ["of two, the one that is left fails", "ask ask error 1", ["answered", "broken"]],
  ["two errors fail two requests", "ask ask error error", ["broken", "broken"]],
  ["a later request is not meant", "ask error ask", ["broken", "open"]],
  ["it may be about a notification", "notify ask error", ["open"]],
  ["but not about one before an answered request", "notify ask 1 ask error", ["answered", "broken"]],
])("after an error with no id, %s", async (_, steps, expected) => {
  const peer = new Peer(() => undefined, { invalid: () => false, unaddressed() {} });
  const receive = (message) => peer.receive(Json.of({ jsonrpc: "2.0", ...message }));
  const outcomes = [];
  for (const step of steps.split(" ")) {
    if (step === "notify") peer.notify("notifications/initialized");
    else if (step === "error") receive({ id: null, error: { code: 1, message: "broken" } });
    else if (step !== "ask") receive({ id: Number(step), result: {} });
    else {
      const at = outcomes.push("open") - 1;
      const outcome = peer.request("tools/call", Json.EMPTY).then(
        () => "answered",
        ({ message }) => message,
      );
      outcome.then((text) => outcomes.splice(at, 1, text));
    }
  }
  await vi.runAllTimersAsync();
  expect(outcomes).toEqual(expected);
});
