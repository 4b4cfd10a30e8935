// The sample game's server with its pages, and players over UDP.

import { scratch, start, until } from "./harness.js";
import { reserveOrigin, startProxy } from "./proxy.js";

/** `TEST_PROXY=nginx` puts each server's pages behind that. */
const IS_PROXIED = process.env.TEST_PROXY === "nginx";
const ANYWHERE = ["--listen", "127.0.0.1:0", "--http", "0"];

/** The flags that a server needs for what is in front of it, and a way to its `site` from its address. */
async function front(t) {
  if (!IS_PROXIED) return { flags: [], siteOf: (http) => `http://${http}` };
  const reserved = await reserveOrigin();
  let site;
  return {
    flags: ["--allow-origin", reserved.origin, "--trust-proxy", "127.0.0.1"],
    siteOf: (http) => (site ??= startProxy(t, reserved, http)),
  };
}

async function launch(t, { flags, siteOf }, args) {
  const server = start(t, ...args, ...flags);
  const { addr, http, token } = await server.event("listening");
  const site = await siteOf(http);
  return { ...server, addr, http, token, site, dashboard: `${site}/?token=${token}` };
}

export const serve = async (t, ...args) => serveAt(t, await front(t), ANYWHERE, scratch(t), args);

async function serveAt(t, entrance, place, folder, args) {
  const state = ["--state-dir", folder];
  const server = await launch(t, entrance, ["server", ...place, ...state, ...args]);
  const url = (name) => `${server.addr}?PlayerName=${name}`;
  const same = ["--listen", server.addr, "--http", server.http];
  return {
    ...server,
    /** Starts the next server, with the same addresses and key. */
    succeed: (...more) => serveAt(t, entrance, same, folder, [...args, ...more]),
    /** Starts one with the same addresses, and another key. */
    supplant: () => serveAt(t, entrance, same, scratch(t), args),
    joined: (name) => server.event("joined", ({ player }) => player === name),
    client: (name, ...more) => start(t, "client", url(name), ...state, ...more),
    /** A client with a key of its own, whatever its name. */
    stranger: (name) => start(t, "client", url(name), "--state-dir", scratch(t)),
    bots: (count) => start(t, "bots", url("Udp"), "--count", count, "--seconds", "300", ...state),
  };
}

/** A server that plays the replay in `file`. */
export async function replay(t, file, ...args) {
  const command = ["replay", file, ...ANYWHERE, "--state-dir", scratch(t), ...args];
  const server = await launch(t, await front(t), command);
  const playhead = async () => (await server.ask("demoinfo")).replay;
  return {
    ...server,
    playhead,
    /** Waits for a playhead that `matches`. */
    reaches: (what, matches) => until(what, () => playhead().then((now) => matches(now) && now)),
  };
}
