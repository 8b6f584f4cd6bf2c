import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Deadline, timeoutSignal } from "../../src/time/deadline.ts";

let pausedMs = 0;
/** The clock moves on while no timer runs. */
const pause = (ms) => {
  pausedMs += ms;
};

beforeEach(() => {
  vi.useFakeTimers({ now: 0 });
  vi.spyOn(process, "uptime").mockImplementation(() => (Date.now() + pausedMs) / 1000);
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

test("it expires once, when its time is up", () => {
  fc.assert(
    fc.property(fc.integer({ min: 2, max: 1e7 }), (ms) => {
      const expire = vi.fn();
      const deadline = new Deadline(ms, expire);
      vi.advanceTimersByTime(ms - 1);
      expect(deadline.hasExpired).toBe(false);
      vi.advanceTimersByTime(20);
      expect(deadline.hasExpired).toBe(true);
      vi.runAllTimers();
      expect(expire).toHaveBeenCalledOnce();
    }),
  );
});

test("whenever a pause comes, time is left after it, and the deadline still expires", () => {
  fc.assert(
    fc.property(fc.nat(9999), fc.integer({ min: 300, max: 1e8 }), (beforeMs, pauseMs) => {
      const deadline = new Deadline(10_000);
      vi.advanceTimersByTime(beforeMs);
      pause(pauseMs);
      vi.advanceTimersByTime(Math.max(2000, 10_000 - beforeMs));
      expect(deadline).toMatchObject({ hasExpired: false, pauses: 1 });
      vi.advanceTimersByTime(1010);
      expect(deadline.hasExpired).toBe(true);
    }),
  );
});

test("a process that is always late gives up in the end", () => {
  const signal = timeoutSignal(1000);
  for (let turn = 0; turn < 30; turn++) {
    pause(5000);
    vi.advanceTimersByTime(100);
  }
  expect(signal.reason.name).toBe("TimeoutError");
});

test("a restart gives the whole time again, but not to one that was cleared", () => {
  const deadline = new Deadline(1000);
  vi.advanceTimersByTime(900);
  deadline.restart();
  vi.advanceTimersByTime(900);
  deadline.clear();
  deadline.restart();
  vi.runAllTimers();
  expect(deadline.hasExpired).toBe(false);
});
