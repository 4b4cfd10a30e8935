// The sample game's server with its pages, and players over UDP.

import { scratch, start } from "./harness.js";

export async function serve(t, ...args) {
  const state = ["--state-dir", scratch(t)];
  const server = start(t, "server", "--listen", "127.0.0.1:0", "--http", "0", ...state, ...args);
  const { addr, http, token, dashboard } = await server.event("listening");
  const url = (name) => `${addr}?PlayerName=${name}`;
  return {
    ...server,
    http,
    token,
    dashboard,
    joined: (name) => server.event("joined", ({ player }) => player === name),
    client: (name) => start(t, "client", url(name), ...state),
    bots: (count) => start(t, "bots", url("Udp"), "--count", count, "--seconds", "300", ...state),
  };
}
