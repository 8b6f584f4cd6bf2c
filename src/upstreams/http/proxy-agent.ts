import type { Agent } from "node:http";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";

const agents = new Map<string, Agent>();

/** The agent for the proxy at `url`. An HTTP proxy is asked for a tunnel, or else to forward each request. */
export function proxyAgent(url: string, mode: "tunnel" | "forward"): Agent {
  const key = `${mode} ${url}`;
  const agent = agents.get(key) ?? createAgent(url, mode);
  agents.set(key, agent);
  return agent;
}

function createAgent(url: string, mode: "tunnel" | "forward"): Agent {
  const options = { keepAlive: true };
  if (mode === "forward") return new HttpProxyAgent(url, options);
  if (!url.startsWith("socks")) return new HttpsProxyAgent(url, options);
  const agent = new SocksProxyAgent(url, options);
  // The library would look up an IPv6 address, brackets included, as a name.
  agent.proxy.host = agent.proxy.host?.replace(/[[\]]/g, "");
  return agent;
}
