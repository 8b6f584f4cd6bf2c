// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are the config's own variables
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonOf, run, startHost, textOf } from "../support/host.ts";
import { mockHttp } from "../support/mock-http.ts";
import { sandbox } from "../support/sandbox.ts";

test("a command runs at each start and for no cached list, and text never becomes a command", async () => {
  const box = sandbox();
  box.write("facade-home/value", " ${HOME} ${exec:touch ran}\n");
  const env = { A: "${exec:echo >> runs; awk '{print}' value}", B: "${GIVEN}", C: "$${exec:touch ran}" };
  box.configure({ mock: { upstream: { ...box.mock().upstream, env }, used: ["env"] } });
  const options = { env: { GIVEN: "${exec:touch ran}" } };
  const runs = () => readFileSync(join(box.home, "runs"), "utf8").length;
  const first = await startHost(box, options);
  await first.listed();
  await first.close();
  const host = await startHost(box, options);
  expect(await host.listed()).toContain("mock__env");
  expect(runs()).toBe(1);
  expect(jsonOf(await host.call("mock__env")).env).toMatchObject({
    A: "${HOME} ${exec:touch ran}",
    B: "${exec:touch ran}",
    C: "${exec:touch ran}",
  });
  expect(runs()).toBe(2);
  expect(existsSync(join(box.home, "ran"))).toBe(false);
});

test.each([
  ["echo hunter; echo hunter is locked >&2; exit 3", "the command in args[2] exited with code 3: *** is locked"],
  ["true", "printed nothing"],
  ["sleep 100", "did not finish"],
  ["yes", "more than 1 MiB"],
  ["echo hunter", "refused ***"],
])("the failure after %s is named, with the output masked", async (command, cause) => {
  const box = sandbox();
  const upstream = { command: "sh", args: ["-c", 'echo refused "$0" >&2; exit 1', `\${exec:${command}}`] };
  box.configure({ a: { upstream, startTimeoutMs: command.startsWith("sleep") ? 200 : 30_000 } });
  const { stdout } = await run(box, ["status"]);
  expect(stdout).toContain(cause);
  expect(stdout).not.toContain("hunter");
});

test("after a 401 the command runs again, and the call runs once", async () => {
  const box = sandbox();
  let valid = "first-token";
  const intercept = ({ headers }, response) =>
    headers.authorization !== `Bearer ${valid}` && response.writeHead(401).end();
  const { url } = await mockHttp({ intercept });
  box.write("facade-home/token", valid);
  box.configure({
    web: { upstream: { url: `\${exec:echo ${url}}`, headers: { Authorization: "Bearer ${exec:cat token}" } } },
  });
  const host = await startHost(box);
  expect(textOf(await host.call("web__count"))).toBe("1");
  valid = "second-token";
  box.write("facade-home/token", valid);
  expect((await host.call("web__count")).content[0].text).toBe("1");
  valid = "third-token";
  expect(textOf(await host.call("web__count"))).toContain("401");
  box.write("facade-home/token", valid);
  expect((await host.call("web__count")).isError).toBeUndefined();
});
