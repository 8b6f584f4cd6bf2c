import { expect, onTestFinished, test, vi } from "vitest";
import { Inboxes } from "../../src/serve/http/replicas/inboxes.ts";
import { SharedFolder } from "../../src/serve/http/replicas/shared-folder.ts";
import { sandbox } from "../support/sandbox.ts";

test("a replica that was paused itself gives another time to show that it is alive", () => {
  const folder = new SharedFolder(sandbox().home, () => {});
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  new Inboxes(folder, "silent").open();
  vi.clearAllTimers();
  const inboxes = new Inboxes(folder, "own");
  inboxes.open();
  vi.setSystemTime(Date.now() + 60_000);
  expect(inboxes.isOpen("silent")).toBe(true);
  vi.advanceTimersByTime(4000);
  expect([inboxes.isOpen("silent"), inboxes.isOpen("closed")]).toEqual([true, false]);
  vi.advanceTimersByTime(15_000);
  expect(inboxes.isOpen("silent")).toBe(false);
});
