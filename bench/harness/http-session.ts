import { connect, type Socket } from "node:net";

let lastId = 0;

/** A legacy session on bare sockets. With `node:http`, the client would cost more than the fastest server. */
export class HttpSession {
  private headers: string;
  private readonly idle: Socket[] = [];
  private readonly sockets: Socket[] = [];

  constructor(
    private readonly port: number,
    token: string,
  ) {
    this.headers = [
      `host: 127.0.0.1:${port}`,
      `authorization: Bearer ${token}`,
      "content-type: application/json",
      "accept: application/json, text/event-stream",
      "mcp-protocol-version: 2025-11-25\r\n",
    ].join("\r\n");
  }

  async open(): Promise<this> {
    const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
    const hello = await this.post({ id: ++lastId, method: "initialize", params });
    this.headers += /^mcp-session-id: .*\r\n/im.exec(hello)?.[0] ?? "";
    await this.post({ method: "notifications/initialized" });
    await this.post({ id: ++lastId, method: "tools/list" });
    return this;
  }

  async echo(tool: string): Promise<void> {
    const id = ++lastId;
    const reply = await this.post({ id, method: "tools/call", params: { name: tool, arguments: { text: `n${id}` } } });
    if (!reply.includes(`"text":"n${id}"`)) throw new Error(`Wrong answer: ${reply}`);
  }

  /** Opens the GET stream, and closes the session's other connections. */
  async listen(): Promise<void> {
    await this.send(`GET /mcp HTTP/1.1\r\n${this.headers}\r\n`, (text) => text.includes("\r\n\r\n"));
    this.idle.pop();
    this.hangUp();
  }

  /** Closes the connections that are not in use, before the server does. */
  hangUp(): void {
    for (const socket of this.idle.splice(0)) socket.destroy();
  }

  close(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  private post(message: object): Promise<string> {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    return this.send(`POST /mcp HTTP/1.1\r\n${this.headers}content-length: ${body.length}\r\n\r\n${body}`, isWhole);
  }

  private send(request: string, isDone: (text: string) => boolean): Promise<string> {
    const socket = this.idle.pop() ?? this.connect();
    return new Promise((resolve, reject) => {
      let text = "";
      const closed = (): void => reject(new Error(`The connection closed after: ${text}`));
      const read = (chunk: string): void => {
        text += chunk;
        if (!isDone(text)) return;
        this.idle.push(socket.off("data", read).off("close", closed));
        if (text.startsWith("HTTP/1.1 2")) resolve(text);
        else reject(new Error(text));
      };
      socket.on("data", read).on("close", closed).write(request);
    });
  }

  private connect(): Socket {
    const socket = connect({ port: this.port, host: "127.0.0.1", noDelay: true }).setEncoding("latin1");
    this.sockets.push(socket.on("error", () => {}));
    return socket;
  }
}

function isWhole(text: string): boolean {
  const bodyAt = text.indexOf("\r\n\r\n") + 4;
  const length = /^content-length: (\d+)/im.exec(text)?.[1];
  return bodyAt > 3 && (length ? text.length >= bodyAt + Number(length) : text.endsWith("\r\n0\r\n\r\n"));
}
