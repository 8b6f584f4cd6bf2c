import { serveHttp } from "../../serve/http/main.ts";
import { readyToExit } from "../../time/exit.ts";
import { type Command, UsageError } from "../command.ts";

const DEFAULT_ADDRESS = "127.0.0.1:7717";

export const command: Command = {
  synopsis: "",
  about:
    "Serves the gateway over Streamable HTTP at /mcp, and each server alone at /mcp/SERVER.\n" +
    'Every request needs a token from "mcp-facade token create", or from the provider in $serve.oidc.',
  options: {
    listen: { type: "string", value: "HOST:PORT", help: `Default: ${DEFAULT_ADDRESS}. Port 0 picks a free one.` },
  },
  arity: [0, 0],
  async run({ options: { listen = DEFAULT_ADDRESS }, selection, origin }) {
    if (selection.profile !== undefined)
      throw new UsageError('each token has its own profile: give --profile to "token create"');
    const [, ipv6, host = ipv6, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d+)$/i.exec(`${listen}`) ?? [];
    if (!host || Number(port) > 65_535) throw new UsageError(`--listen takes HOST:PORT, such as ${DEFAULT_ADDRESS}`);
    await serveHttp(selection.config, origin, host, Number(port));
    await new Promise((flushed) => process.stdout.write("", flushed));
    await readyToExit();
    process.exit(0);
  },
};
