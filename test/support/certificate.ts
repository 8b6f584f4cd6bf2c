import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const lacksOpenssl = Boolean(spawnSync("openssl", ["version"]).error);

/** A certificate for 127.0.0.1 and its key, each in a file, and both in `file`. */
export function certificate(box) {
  const [key, cert] = [join(box.dir, "key.pem"), join(box.dir, "cert.pem")];
  const args = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" ");
  execFileSync("openssl", [...args, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const ca = readFileSync(cert, "utf8");
  return { ca, key, cert, file: box.write("tls.pem", ca + readFileSync(key, "utf8")) };
}
