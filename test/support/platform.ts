import { TestRunner } from "vitest";

export const WINDOWS = process.platform === "win32";
const WINE = WINDOWS && process.env.WINEPREFIX !== undefined;

/** Each ends the running test as skipped, and the report gives the reason beside its name. */
export const skipOnWindows = (reason) => skipIf(WINDOWS, reason);
export const skipUnderWine = (reason) => skipIf(WINE, reason);
export const skipOnMac = (reason) => skipIf(process.platform === "darwin", reason);

function skipIf(condition, reason) {
  TestRunner.getCurrentTest().context.skip(condition, reason);
}
