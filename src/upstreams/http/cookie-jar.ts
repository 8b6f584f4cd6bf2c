import { CookieJar } from "tough-cookie";

/** In a file of its own, so that the library is loaded only for a server that sets a cookie. */
export function createJar(): CookieJar {
  return new CookieJar(undefined, { looseMode: true });
}
