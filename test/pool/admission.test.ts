import fc from "fast-check";
import { expect, test } from "vitest";
import { Admission } from "../../src/pool/admission.ts";
import { Cancellation } from "../../src/wire/cancellation.ts";

const callerOf = (session) => ({ session, cancellation: new Cancellation() });

test("every call gets its turn, within the limit and, if asked, one session at a time", async () => {
  const calls = fc.array(fc.constantFrom("a", "b", "c"), { maxLength: 20 });
  await fc.assert(
    fc.asyncProperty(
      fc.scheduler(),
      calls,
      fc.integer({ min: 1, max: 4 }),
      fc.boolean(),
      async (scheduler, sessions, limit, admitsOneSession) => {
        const admission = Object.assign(new Admission(() => limit), { admitsOneSession });
        const inside = new Set();
        const all = sessions.map(callerOf).map(async (caller) => {
          await scheduler.schedule(Promise.resolve());
          await admission.enter(caller, 60_000);
          inside.add(caller);
          expect(inside.size).toBeLessThanOrEqual(limit);
          if (admitsOneSession) expect(new Set([...inside].map(({ session }) => session)).size).toBe(1);
          await scheduler.schedule(Promise.resolve());
          inside.delete(caller);
          admission.leave(caller);
        });
        await scheduler.waitFor(Promise.all(all));
      },
    ),
  );
});

test("a session with a long queue takes turns with the others, and a cancelled call is not run", async () => {
  const admission = new Admission(() => 1);
  const order = [];
  const callers = [..."aaaabxc"].map(callerOf);
  const all = callers.map(async (caller) => {
    await admission.enter(caller, 60_000);
    order.push(caller.session);
    await new Promise(setImmediate);
    admission.leave(caller);
  });
  callers[5].cancellation.cancel(new Error("no longer wanted"));
  await Promise.allSettled(all);
  expect(order.join("")).toBe("aabcaa");
});
