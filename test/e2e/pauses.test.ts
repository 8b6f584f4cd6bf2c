import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { run, startHost, warm, withMock } from "../support/host.ts";
import { isRunning, sandbox, tool } from "../support/sandbox.ts";

/** The length of the pause is what is tested, so this has to sleep. */
async function pause(pids, ms, meanwhile) {
  for (const pid of pids) process.kill(pid, "SIGSTOP");
  meanwhile?.();
  await sleep(ms);
  for (const pid of pids) process.kill(pid, "SIGCONT");
}

describe.skipIf(process.platform === "win32")("a pause that is longer than the time limit", () => {
  test.for(["the gateway", "both"])("of %s costs no answer", async (who) => {
    const { box, host, mock } = await withMock({ settings: { callTimeoutMs: 2500 } });
    const gate = box.gate();
    const answer = host.call("mock__work", { id: "done".repeat(200_000), until: gate.file });
    await expect.poll(mock.calls, { interval: 5 }).toHaveLength(1);
    await pause([host.child.pid, ...(who === "both" ? mock.pids() : [])], 2800, gate.open);
    expect((await answer).isError).toBeFalsy();
  });

  test("marks no list as hung", async () => {
    const { box, host, mock } = await withMock({
      options: { prompts: [{ name: "review" }], hang: ["prompts/list"] },
      settings: { startTimeoutMs: 4000 },
    });
    await host.discover();
    await expect.poll(() => mock.seen("prompts/list"), { interval: 5 }).toHaveLength(1);
    await pause([host.child.pid], 1000);
    await expect.poll(() => mock.seen("notifications/cancelled")).toHaveLength(1);
    await host.close();
    expect(readFileSync(box.catalogFile("mock"), "utf8")).not.toContain('"hung"');
  });
});

test.for(["has not started", "has stopped"])(
  "a window that %s a server sees a refresh from elsewhere",
  async (state) => {
    const box = sandbox();
    const mock = box.mock({ tools: [tool("older")] });
    box.configure({ mock: { upstream: mock.upstream, used: ["*"], idleStopMs: 50 } });
    await warm(box);
    const host = await startHost(box);
    expect(await host.listed()).toContain("mock__older");
    if (state === "has stopped") {
      await host.call("mock__older");
      await expect.poll(() => mock.pids().filter(isRunning)).toEqual([]);
    }
    mock.change({ tools: [tool("newer")] });
    await run(box, ["refresh"]);
    const starts = mock.pids().length;
    expect(await host.discover({ query: "newer" })).toContain("mock__newer");
    await expect.poll(() => host.heard("notifications/tools/list_changed")).not.toEqual([]);
    expect(await host.listed()).not.toContain("mock__older");
    expect(mock.pids()).toHaveLength(starts);
  },
);
