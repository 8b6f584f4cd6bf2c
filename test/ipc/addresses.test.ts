import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { dial } from "../../src/ipc/addresses.ts";

test.skipIf(process.platform === "win32")("a listener that dies while it is dialled counts as gone", async () => {
  const folder = mkdtempSync(join(tmpdir(), "dial-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [address, file] = [join(folder, "a.sock"), join(folder, "a.address")];
  writeFileSync(file, address);
  const server = createServer();
  await new Promise((resolve) => server.listen(address, resolve));

  const dialling = dial({ file, pid: process.pid });
  server.close();

  expect(await dialling).toBeUndefined();
  expect(existsSync(file)).toBe(false);
});
