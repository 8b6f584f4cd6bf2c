// The echo server's tools as a `module` upstream.
import echoServer from "./echo-server.cjs";

export default ({ z }) => [
  { name: "echo", description: "Return the text.", schema: { text: z.string() }, handler: ({ text }) => text },
  {
    name: "read",
    description: "Return the result that a JSON file holds.",
    schema: { file: z.string() },
    handler: ({ file }) => echoServer.read(file),
  },
];
