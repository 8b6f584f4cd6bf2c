import { readFileSync } from "node:fs";
import { Agent } from "node:https";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { certificate } from "../support/certificate.ts";
import { identityProvider } from "../support/identity-provider.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { daemon, freePort, needs } from "./programs.ts";
import { connect, ERAS, QUESTION, send, startServer, tokenFor } from "./server.ts";

const USERS = 8;
const SLOW = { timeout: 60_000 };
const START = {
  haproxy: (box, config) => daemon(box, "haproxy", ["-db", "-f", box.write("haproxy.cfg", config)]),
  nginx(box, config) {
    const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
    const whole = `daemon off; pid nginx.pid; events {} http { access_log off; ${folders.join(" ")} ${config} }`;
    return daemon(box, "nginx", ["-p", box.dir, "-e", "stderr", "-c", box.write("nginx.conf", whole)]);
  },
};

/** Three replicas behind the config in deploy/, with only its addresses and its certificate changed. */
async function cluster(balancer, $serve = {}) {
  const box = sandbox();
  const mock = box.mock();
  box.configure({ mock: { upstream: mock.upstream }, $serve });
  const replicas = await Promise.all([0, 1, 2].map(async () => startServer(box, { port: await freePort() })));
  const { ca, file } = certificate(box);
  const port = await freePort();
  const config = readFileSync(join(ROOT, "deploy", balancer === "nginx" ? "nginx.conf" : "haproxy.cfg"), "utf8")
    .replace(/:(771[789])\b/g, (_, given) => `:${replicas[given - 7717].port}`)
    // On a busy machine a healthy replica can be slow to say so, and its users would be moved.
    .replace(/(timeout check|proxy_connect_timeout|proxy_read_timeout) \d+s/g, "$1 60s")
    .replace(/:?443 ssl/, `127.0.0.1:${port} ssl`)
    .replaceAll("/etc/mcp-facade/tls.pem", file);
  const running = START[balancer](box, config);
  const agent = new Agent({ ca, keepAlive: true });
  onTestFinished(() => agent.destroy());
  const url = `https://127.0.0.1:${port}/mcp`;
  const health = () => send(new URL("/healthz", url), { method: "GET", agent }).catch(() => running.output);
  await expect.poll(health, SLOW).toMatchObject({ status: 200 });
  return { box, mock, replicas, url, agent };
}

const work = (client, id) => client.text("mock__work", { id, everyMs: 20 });

/** A call with a question, whose answer is a request of its own and so may reach another replica. */
async function ask(client, id, era) {
  const args = { ...QUESTION, id };
  const answer = { action: "accept", content: { id } };
  const call = await client.start("mock__ask", args);
  if (era === "legacy") {
    await expect.poll(() => call.messages.length > 0 || call.response.closed, SLOW).toBe(true);
    await (await client.post({ id: call.messages[0]?.id, result: answer })).done;
  }
  let { result } = await call.done;
  if (era === "modern") {
    const { requestState, inputRequests } = result;
    const inputResponses = { [Object.keys(inputRequests)[0]]: answer };
    result = await client.result("tools/call", { name: "mock__ask", arguments: args, requestState, inputResponses });
  }
  return result.content.map(({ text }) => text).join("\n");
}

/** Users of both eras call without a pause, and never retry. Each call has its own id. */
async function startLoad({ box, url, agent }) {
  const calls = [];
  let isOver = false;
  onTestFinished(() => {
    isOver = true;
  });
  const users = Array.from({ length: USERS }, async (_, user) => {
    const era = ERAS[user % 2];
    const client = await connect(url, tokenFor(box, `user-${user}`), { era, agent, capabilities: { elicitation: {} } });
    while (!isOver) {
      const call = { user, id: `call-${calls.length}`, answer: undefined };
      calls.push(call);
      call.answer = await (user < USERS / 2 ? work : ask)(client, call.id, era).catch((error) => `${error}`);
    }
  });
  const isGood = ({ id, answer }) => answer?.split("\n")[0].replace(/^{.*"(call-\d+)".*/, "$1") === id;
  return {
    /** Waits until every user has had more calls answered. */
    async goesOn() {
      const from = calls.length;
      const served = () => new Set(calls.slice(from).flatMap((call) => (isGood(call) ? call.user : []))).size;
      await Promise.race([expect.poll(served, SLOW).toBe(USERS), ...users]);
    },
    async stop() {
      isOver = true;
      await Promise.all(users);
      return calls;
    },
    started: () => calls.length,
    lost: () => calls.filter((call) => call.answer !== undefined && !isGood(call)),
  };
}

async function sessionsOn(url, headers) {
  const reply = await send(new URL("/metrics", url), { method: "GET", headers });
  await reply.done;
  return Number(/^mcp_facade_sessions (\d+)/m.exec(reply.text)[1]);
}

describe.each(["haproxy", "nginx"])("three replicas behind %s, under load", (balancer) => {
  test("lose no call to a rolling restart, and to a kill only those in flight", {
    timeout: 240_000,
  }, async (context) => {
    needs(context, balancer);
    // On a quick machine, users who never pause would pass the default rate.
    const system = await cluster(balancer, { limits: { callsPerSecond: 100_000 } });
    const { box, mock, replicas } = system;
    const load = await startLoad(system);
    await load.goesOn();
    // With affinity, each user has needed one process.
    expect(mock.pids()).toHaveLength(USERS);
    for (const [at, old] of replicas.entries()) {
      old.child.kill("SIGTERM");
      expect(await old.exited).toEqual([0, null]);
      replicas[at] = await startServer(box, { port: old.port });
      await load.goesOn();
    }
    expect(load.lost()).toEqual([]);

    const headers = { authorization: `Bearer ${tokenFor(box, "operator")}` };
    const sessions = await Promise.all(replicas.map(({ url }) => sessionsOn(url, headers)));
    const busiest = replicas[sessions.indexOf(Math.max(...sessions))];
    busiest.child.kill("SIGKILL");
    await busiest.exited;
    const startedBefore = load.started();
    await load.goesOn();
    const calls = await load.stop();
    expect(load.lost().filter((call) => calls.indexOf(call) >= startedBefore)).toEqual([]);
    const ran = mock.calls().map((call) => call.arguments.id);
    expect(new Set(ran).size).toBe(ran.length);
    context.annotate(`${calls.length} calls, ${load.lost().length} lost to the kill`);
    expect(calls.some(({ answer }) => answer.includes("state that it held is gone"))).toBe(true);
  });
});

test("HAProxy keeps a user on one replica when their JWT is refreshed", async (context) => {
  needs(context, "haproxy");
  const { issuer, accessToken } = await identityProvider();
  const audience = "https://mcp.example.com/mcp";
  const { url, agent } = await cluster("haproxy", { oidc: { issuer, audience } });
  for (const count of ["1", "2", "3", "4"]) {
    const client = await connect(url, await accessToken(audience), { era: "modern", agent });
    expect(await client.text("mock__count")).toBe(count);
  }
});
