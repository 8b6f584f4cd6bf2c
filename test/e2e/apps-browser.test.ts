import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { hostname } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { APPS } from "../support/extensions.ts";
import { startHost } from "../support/host.ts";
import { realServer } from "../support/real-servers.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

const CHROMIUM = which.sync("chromium", { nothrow: true });

test.for([
  { where: "alone", names: ["monitor"] },
  { where: "beside a server with the same tools", names: ["other", "monitor"] },
])(
  "a real server's view, $where, shows its result in a browser, and polls by its own name",
  { timeout: 120_000 },
  async ({ names }, { skip }) => {
    skip(!CHROMIUM, "chromium is not installed");
    const box = sandbox();
    const entry = { upstream: realServer("system-monitor", "--stdio"), used: ["get-system-info"] };
    box.configure(Object.fromEntries(names.map((name) => [name, entry])));
    const host = await startHost(box, { capabilities: APPS });
    for (const name of names) await expect.poll(host.listed, { timeout: 30_000 }).toContain(`${name}__get-system-info`);
    // With another server's view open, only the key can say whose a call is.
    await host.tool(`${names[0]}__get-system-info`);
    const entryPoints = [join(ROOT, "test/support/apps-page.mjs")];
    const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", write: false });

    let shown = "";
    const site = createServer(async (request, response) => {
      if (request.method === "GET") {
        const isScript = request.url === "/page.js";
        response.setHeader("content-type", isScript ? "text/javascript" : "text/html");
        return response.end(isScript ? outputFiles[0].text : '<body><script type="module" src="/page.js"></script>');
      }
      const body = await json(request).catch(() => "");
      if (request.url === "/shown") shown = body;
      response.end(JSON.stringify((body.method && (await host.request(body.method, body.params)).result) ?? {}));
    }).listen(0, "127.0.0.1");
    await once(site, "listening");
    const options = [
      "--headless",
      "--no-sandbox",
      "--disable-gpu",
      "--disable-dev-shm-usage",
      "--disable-background-networking",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      // Without a debugger to wait for, a headless browser may leave once the page has loaded.
      "--remote-debugging-pipe",
      `--user-data-dir=${join(box.dir, "browser")}`,
    ];
    const url = `http://127.0.0.1:${site.address().port}/?tool=monitor__get-system-info`;
    const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
    const browser = spawn(CHROMIUM, [...options, url], { env: box.env, stdio, detached: true });
    const exited = once(browser, "exit");
    onTestFinished(async () => {
      if (browser.exitCode === null) process.kill(-browser.pid, "SIGKILL");
      await exited;
      site.close().closeAllConnections();
    });

    // The name comes with the tool's result, and the memory in use only from the view's own call.
    await expect.poll(() => shown, { timeout: 60_000 }).toContain(hostname());
    await expect.poll(() => shown, { timeout: 30_000 }).toMatch(/\d [GM]B \/ [\d.]+ [GM]B/);
  },
);
