import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { certificate } from "../support/certificate.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { daemon, freePort, needs } from "./programs.ts";
import { startServer } from "./server.ts";

const MANIFESTS = readFileSync(join(ROOT, "deploy/kubernetes.yaml"), "utf8");

test("the config in the manifests is served without a warning", async () => {
  const box = sandbox();
  box.configure(parseAllDocuments(MANIFESTS)[0].toJS().data["facade.servers.json"]);
  expect((await startServer(box)).stderr).toMatch(/^mcp-facade: listening on \S+\n$/);
});

test("kube-apiserver accepts the manifests, under the restricted pod security standard", {
  timeout: 240_000,
}, async (context) => {
  needs(context, "kube-apiserver", "etcd", "kubectl");
  const box = sandbox();
  const { key, cert } = certificate(box);
  const [etcd, port] = [`http://127.0.0.1:${await freePort()}`, await freePort()];
  const peers = `http://127.0.0.1:${await freePort()}`;
  const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);
  daemon(box, "etcd", flags({ "listen-client-urls": etcd, "advertise-client-urls": etcd, "listen-peer-urls": peers }));
  const server = daemon(
    box,
    "kube-apiserver",
    flags({
      "etcd-servers": etcd,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "endpoint-reconciler-type": "none",
      "secure-port": port,
      "tls-cert-file": cert,
      "tls-private-key-file": key,
      "service-account-key-file": key,
      "service-account-signing-key-file": key,
      "service-account-issuer": "https://127.0.0.1",
      "service-cluster-ip-range": "10.0.0.0/24",
      "token-auth-file": box.write("tokens.csv", "test,test,test,system:masters\n"),
    }),
  );
  const access = flags({ server: `https://127.0.0.1:${port}`, "certificate-authority": cert, token: "test" });
  const kubectl = (words, input = "") =>
    spawnSync("kubectl", [...access, ...words.split(" ")], { input, encoding: "utf8", env: box.env });
  const isReady = () => kubectl("get namespace default").status === 0 || server.output.slice(-2000);
  await expect.poll(isReady, { timeout: 180_000, interval: 1000 }).toBe(true);
  expect(kubectl("label namespace default pod-security.kubernetes.io/warn=restricted").status).toBe(0);

  const apply = (text) => kubectl("apply --server-side --validate=strict --warnings-as-errors --filename -", text);
  const { status, stdout, stderr } = apply(MANIFESTS);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout.trim().split("\n")).toHaveLength(6);
  expect(apply(MANIFESTS.replace("periodSeconds", "periodSecond")).stderr).toContain("periodSecond");
  expect(apply(MANIFESTS.replace("runAsNonRoot: true", "runAsNonRoot: false")).stderr).toContain("PodSecurity");
});
