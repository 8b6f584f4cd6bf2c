import { BlockList, isIP } from "node:net";
import type { Environment } from "../../config/origin.ts";
import { NotRunError } from "../upstream.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const PROTOCOLS: readonly string[] = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];
const DEFAULT_PORT = 1080;

/** The proxy for a request, if any. The variables mean what they do to curl, and `HTTP_PROXY` counts in upper case too. */
export function proxyFor(url: URL, env: Environment): string | undefined {
  if (LOOPBACK.test(url.hostname)) return undefined;
  const scheme = url.protocol.slice(0, -1);
  const names = [`${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`, "all_proxy", "ALL_PROXY"];
  const name = names.find((each) => env[each]);
  const value = name && env[name];
  const exceptions = (env.no_proxy || env.NO_PROXY || "").toLowerCase().split(/[,\s]+/);
  if (!value || exceptions.some((exception) => covers(exception, url))) return undefined;
  const [, kind = "http", address = ""] = /^(?:(\w+):\/\/)?([^/]*)/.exec(value.trim()) ?? [];
  const protocol = kind.toLowerCase().replace(/^socks$/, "socks4");
  const port = protocol === "https" || /:\d+$/.test(address) ? "" : `:${DEFAULT_PORT}`;
  const proxy = `${protocol}://${address}${port}`;
  if (PROTOCOLS.includes(protocol) && URL.canParse(proxy)) return proxy;
  // The value is not quoted, since it may hold a password.
  const kinds = PROTOCOLS.map((each) => `${each}://`).join(", ");
  throw new NotRunError(`cannot reach ${url.origin}: ${name} must be the address of a proxy (${kinds})`);
}

/** Whether an item of `NO_PROXY` covers the URL. Beyond what curl reads, it may start with `*.` or end in a port. */
function covers(item: string, url: URL): boolean {
  const [, pattern = item, port] = /^([^:]*|\[.*\]):(\d+)$/.exec(item) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  if (pattern === "*") return true;
  const bare = (text: string): string => text.replace(/^\*?\.|\.$|[[\]]/g, "");
  const host = bare(url.hostname);
  const version = isIP(host);
  if (!version) return `.${host}`.endsWith(`.${bare(pattern)}`);
  const [family, maxBits] = version === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  const [, network = "", bits = maxBits] = /^([^/]*)(?:\/(\d+))?$/.exec(bare(pattern)) ?? [];
  if (isIP(network) !== version || Number(bits) > maxBits) return false;
  const range = new BlockList();
  range.addSubnet(network, Number(bits), family);
  return range.check(host, family);
}
