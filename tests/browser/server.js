// The sample game's server with its pages, and players over UDP.

import { scratch, start } from "./harness.js";

export async function serve(t, ...args) {
  const state = ["--state-dir", scratch(t)];
  const server = start(t, "server", "--listen", "127.0.0.1:0", "--http", "0", ...state, ...args);
  const listening = await server.event("listening");
  const url = (name) => `${listening.addr}?PlayerName=${name}`;
  return {
    ...server,
    ...listening,
    joined: (name) => server.event("joined", ({ player }) => player === name),
    client: (name) => start(t, "client", url(name), ...state),
    bots: (count) => start(t, "bots", url("Udp"), "--count", count, "--seconds", "300", ...state),
  };
}
