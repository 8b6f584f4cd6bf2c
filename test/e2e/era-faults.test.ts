import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { startHost, textOf } from "../support/host.ts";
import { FACADE, sandbox } from "../support/sandbox.ts";
import { ANSWERS, CAPABILITIES, sdkClient, sdkServer } from "../support/sdk-peers.ts";

async function behindGateway(kind) {
  const box = sandbox();
  const server = await sdkServer(box, kind);
  box.configure({ s: { upstream: server.upstream, used: ["*"] } });
  return { box, ...server };
}

describe.each(["legacy", "modern"])("for a %s host", (era) => {
  test("a modern server's crash fails its open call, and its subscription is renewed", async () => {
    const { box, events } = await behindGateway("modern");
    const { client, use, watch, heard } = await sdkClient(box, era, { command: process.execPath, args: [FACADE] });
    await watch("note://today");
    const waiting = use({ name: "s__wait" });
    await expect.poll(events).toContain("waiting");
    process.kill(Number(execFileSync("pgrep", ["-P", `${client.transport.pid}`, "-f", "sdk-server"])), "SIGKILL");
    expect(textOf(await waiting)).toMatch(/"s".*SIGKILL.*outcome is unknown/s);
    // The first is for whatever changed while the server was away.
    await expect.poll(() => heard("notifications/resources/updated")).toHaveLength(1);
    await use({ name: "s__touch" });
    await expect.poll(() => heard("notifications/resources/updated")).toHaveLength(2);
    expect(events()).toEqual(["start", "waiting", "start"]);
  });
});

test("a change that a modern server made while its stream was down is noticed", async () => {
  const { box, dropStreams } = await behindGateway("modern HTTP");
  const host = await startHost(box);
  await host.listed();
  await Promise.all(["prompts/list", "resources/list"].map((method) => host.result(method)));
  dropStreams();
  await host.call("s__grow");
  await expect.poll(host.listed).toContain("s__late");
});

test("a subscriber is told to read a resource again after a modern server's stream was down", async () => {
  const { box, dropStreams } = await behindGateway("modern HTTP");
  const host = await startHost(box);
  await host.result("resources/subscribe", { uri: "note://today" });
  dropStreams();
  await expect.poll(() => host.heard("notifications/resources/updated")).toContainEqual({ uri: "note://today" });
});

test("a host's refusal of one question fails the call, and names the server and the cause", async () => {
  const { box } = await behindGateway("modern");
  const answer = ({ id, method }) => {
    if (method === "elicitation/create") return ANSWERS[method];
    if (method === "sampling/createMessage") host.send({ id, error: { code: -1, message: "User rejected" } });
    return new Promise(() => {});
  };
  const host = await startHost(box, { capabilities: CAPABILITIES, answer });
  expect(textOf(await host.call("s__interview"))).toMatch(/"s".*sampling\/createMessage.*User rejected/s);
});
