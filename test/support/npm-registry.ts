import { createHash } from "node:crypto";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { listen } from "./mock-http.ts";

const MOCK = pathToFileURL(join(import.meta.dirname, "mock-stdio.mjs")).href;

/** A registry on loopback, which the sandbox's `.npmrc` names. Each of its programs logs itself, then runs the mock. */
export async function npmRegistry(box) {
  const packages = new Map();
  const tarballs = new Map();
  const requests = [];
  const { origin, close } = await listen((request, response) => {
    const path = decodeURIComponent(request.url.slice(1));
    requests.push(path);
    const body = tarballs.get(path) ?? (packages.has(path) && JSON.stringify(packages.get(path)));
    response.writeHead(body ? 200 : 404, { "content-type": "application/json", "cache-control": "no-store" });
    response.end(body || "{}");
  });
  box.write(".npmrc", `registry=${origin}/\n`);

  const publish = (name, version, { bin = "main.mjs", mock, ...more } = {}) => {
    const manifest = { name, version, bin, ...more };
    const files = { "package.json": JSON.stringify(manifest) };
    for (const file of typeof bin === "string" ? [bin] : Object.values(bin)) {
      const log = `console.error(JSON.stringify({ ran: "${file}@${version}", parent: process.ppid, args: process.argv.slice(3) }));`;
      const choose = mock ? `process.argv[2] = ${JSON.stringify(mock.upstream.args[1])};` : "";
      files[file] = `#!/usr/bin/env node\n${log}${choose}\nawait import("${MOCK}");\n`;
    }
    const bytes = tarball(files);
    const path = `${tarballs.size}.tgz`;
    tarballs.set(path, bytes);
    const integrity = `sha512-${createHash("sha512").update(bytes).digest("base64")}`;
    const listed = { ...manifest, dist: { tarball: `${origin}/${path}`, integrity } };
    const versions = { ...packages.get(name)?.versions, [version]: listed };
    packages.set(name, { name, versions, "dist-tags": { latest: version } });
  };
  return { origin, publish, requests, close };
}

/** Written by hand, since Wine has no `tar`. */
function tarball(files) {
  const entries = Object.entries(files).flatMap(([name, text]) => {
    const [header, body] = [Buffer.alloc(512), Buffer.from(text)];
    header.write(`package/${name}`);
    header.write("0000644", 100);
    header.write(body.length.toString(8).padStart(11, "0"), 124);
    // The checksum counts itself as spaces, and the type of a plain file follows it.
    header.write("        0", 148);
    header.write(
      `${header
        .reduce((sum, byte) => sum + byte, 0)
        .toString(8)
        .padStart(6, "0")}\0`,
      148,
    );
    return [header, body, Buffer.alloc(-body.length & 511)];
  });
  return gzipSync(Buffer.concat([...entries, Buffer.alloc(1024)]));
}
