import { TestRunner } from "vitest";

export const WINDOWS = process.platform === "win32";
export const WINE = WINDOWS && process.env.WINEHOMEDIR !== undefined;

/** Each ends the running test as skipped, and the report gives the reason beside its name. */
export const skipOnWindows = (reason) => skipIf(WINDOWS, reason);
export const skipUnderWine = (reason) => skipIf(WINE, reason);
export const skipUnlessLinux = (reason) => skipIf(process.platform !== "linux", reason);

function skipIf(condition, reason) {
  TestRunner.getCurrentTest().context.skip(condition, reason);
}
