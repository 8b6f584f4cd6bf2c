import type { Agent } from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";

/** Tunnels requests through the proxy at `url`. */
export function proxyAgent(url: string): Agent {
  return new HttpsProxyAgent(url, { keepAlive: true });
}
