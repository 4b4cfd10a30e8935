// The server's answers, as status.rs, map.rs and replay.rs write them.

/**
 * @typedef {object} Status
 * @property {number} run another for each server
 * @property {number} uptime
 * @property {number?} drain the seconds that it can still take
 * @property {string} map
 * @property {boolean} sealed
 * @property {number} tick_rate
 * @property {Replay?} replay
 * @property {number[][]} ticks milliseconds by phase
 * @property {number} bytes_sent
 * @property {number} bytes_received
 * @property {number} actors
 * @property {{name: string, bits: number, cull_distance: number?}[]} classes
 * @property {number} seats
 * @property {Player[]} players
 * @property {boolean} has_more_players
 * @property {{count: number, rows: Channel[]}?} channels
 * @property {{id: number, class: string, props: object, why: string?}?} actor
 */

/**
 * @typedef {object} Replay
 * @property {number} seconds
 * @property {number} duration
 * @property {number} speed
 * @property {boolean} paused
 * @property {boolean} broadcast
 * @property {number} marks how many
 * @property {[pawn: number, name: string][]} cast
 */
/** @typedef {{seconds: number, name: string}} Mark */

/** @typedef {{number: number, name: string, spectator: boolean, pawn: number?, link: Link?}} Player */
/**
 * @typedef {object} Link
 * @property {string} addr
 * @property {boolean} websocket
 * @property {number?} round_trip_ms
 * @property {number} loss
 * @property {number} silence the seconds since its last packet
 * @property {number} bytes_sent
 * @property {"cap" | "path" | "trial"} rate_limit
 * @property {string?} wait what waits for bandwidth, and why
 */
/** @typedef {{index: number, kind: string, state: string, actor: number?, class: string?}} Channel */

/** @typedef {[id: number, kind: number, x: number, y: number, standing: string | null]} Dot */
/** @typedef {{offered: number, dots: Dot[]}} Sample */
/** @typedef {{census: number[], bounds: number[]?, viewpoint: number[]?, held: Sample, waiting: number, others: Sample}} Survey */

/** @typedef {{player?: number, actor?: number}} Choice */

const PATIENCE_MS = 30_000;

const token = new URLSearchParams(location.search).get("token")?.trim();
const headers = token ? { Authorization: `Bearer ${token}` } : undefined;

/** A request that got no answer to show. */
export class Failure extends Error {
  /** @param {string} message @param {number} [status] */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} [request]
 */
async function call(path, request) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(`dashboard/${path}`, { headers, signal, ...request }).catch(() => {
    throw new Failure("the server cannot be reached");
  });
  const { ok, status } = response;
  if (status === 401) throw new Failure("the server has been restarted", status);
  // What is not the server's own plain text is a proxy's page about it.
  if (!ok && !response.headers.get("Content-Type")?.startsWith("text/plain"))
    throw new Failure("the server cannot be reached");
  if (!ok) throw new Failure((await response.text()).trim(), status);
  return response.json();
}

/** @param {object} fields */
function query(fields) {
  return new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** @type {(choice: Choice) => Promise<Status>} */
export const fetchStatus = (choice) => call(`status?${query(choice)}`);

/** @type {(choice: Choice, area: object) => Promise<Survey>} */
export const fetchSurvey = ({ player }, area) => call(`map?${query({ player, ...area })}`);

/** @type {(from: number) => Promise<Mark[]>} */
export const fetchMarks = (from) => call(`marks?${query({ from })}`);

/** @type {(line: string) => Promise<{ok: boolean, text: string}>} */
export const runCommand = (line) => call("console", { method: "POST", body: line });

/** @type {(line: string) => Promise<{head: string, words: string[]}>} */
export const fetchCompletion = (line) => call("complete", { method: "POST", body: line });
