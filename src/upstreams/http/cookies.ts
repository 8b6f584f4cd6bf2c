import type { CookieJar } from "tough-cookie";

/** Shorter values are names of nodes and flags, and masking them would garble other text. */
const MIN_SECRET_LENGTH = 16;
/** Some balancers send a new value with each response, and every secret makes masking slower. */
const MAX_SECRETS = 50;

/** The cookies that a server has set. They last as long as the connection, and are never written to disk. */
export class Cookies {
  private jar: CookieJar | undefined;
  private secretCount = 0;

  constructor(private readonly secrets: Set<string>) {}

  /** The `Cookie` header for a request. A cookie that the server has set replaces a configured one of its name. */
  headerFor(url: URL, configured: string | undefined): { cookie: string } | undefined {
    const stored = this.jar?.getCookiesSync(url.href);
    if (!stored?.length) return undefined;
    const isKept = (pair: string): boolean => pair !== "" && !stored.some(({ key }) => pair.startsWith(`${key}=`));
    const kept = configured?.split(/;\s*/).filter(isKept) ?? [];
    return { cookie: [...kept, ...stored.map((cookie) => cookie.cookieString())].join("; ") };
  }

  async store(url: URL, headers: readonly string[]): Promise<void> {
    const { createJar } = await import("./cookie-jar.ts");
    this.jar ??= createJar();
    for (const header of headers) {
      const value = this.jar.setCookieSync(header, url.href, { ignoreError: true })?.value ?? "";
      const isNewSecret = value.length >= MIN_SECRET_LENGTH && !this.secrets.has(value);
      if (isNewSecret && this.secretCount++ < MAX_SECRETS) this.secrets.add(value);
    }
  }
}
