// Preloaded into the gateway, this copies its stdin to a file. A wrapper process would get the host's signals instead.
const { appendFileSync } = require("node:fs");

const { stdin } = process;
const emit = stdin.emit.bind(stdin);
stdin.emit = (event, ...args) => {
  if (event === "data") appendFileSync(process.env.WIRE_TAP, args[0]);
  return emit(event, ...args);
};
