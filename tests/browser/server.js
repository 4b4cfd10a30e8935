// The sample game's server with its pages, and players over UDP.

import { scratch, start, until } from "./harness.js";

export const serve = (t, ...args) =>
  serveAt(t, ["--listen", "127.0.0.1:0", "--http", "0"], ["--state-dir", scratch(t)], args);

async function serveAt(t, place, state, args) {
  const server = start(t, "server", ...place, ...state, ...args);
  const { addr, http, token, dashboard } = await server.event("listening");
  const url = (name) => `${addr}?PlayerName=${name}`;
  return {
    ...server,
    http,
    token,
    dashboard,
    /** Starts the next server, with the same addresses and key. */
    succeed: (...more) => serveAt(t, ["--listen", addr, "--http", http], state, [...args, ...more]),
    joined: (name) => server.event("joined", ({ player }) => player === name),
    client: (name, ...more) => start(t, "client", url(name), ...state, ...more),
    bots: (count) => start(t, "bots", url("Udp"), "--count", count, "--seconds", "300", ...state),
  };
}

/** A server that plays the replay in `file`. */
export async function replay(t, file, ...args) {
  const place = ["--listen", "127.0.0.1:0", "--http", "0", "--state-dir", scratch(t)];
  const server = start(t, "replay", file, ...place, ...args);
  const { http, dashboard } = await server.event("listening");
  const playhead = async () => (await server.ask("demoinfo")).replay;
  return {
    ...server,
    http,
    dashboard,
    playhead,
    /** Waits for a playhead that `matches`. */
    reaches: (what, matches) => until(what, () => playhead().then((now) => matches(now) && now)),
  };
}
