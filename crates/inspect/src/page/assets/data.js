// The capture, as the page's JSON elements hold it. Times are seconds from its first frame.

/**
 * @typedef {{ to_client: number, to_server: number }} Bits
 * @typedef {{ class: string, bits: Bits }} Usage
 * @typedef {{ bytes: number, undecoded: number, packets: number, missing: number, lost: number, resent: number }} Way
 *
 * @typedef {object} Connection
 * @property {number} number
 * @property {string} client
 * @property {string} server
 * @property {string?} player
 * @property {string?} map
 * @property {string} layout
 * @property {string} layout_from
 * @property {boolean} sealed
 * @property {{ reason: string, detail: string }?} ending
 * @property {number} first
 * @property {number} last
 * @property {Way[]} ways To the client, and to the server.
 *
 * @typedef {object} Summary
 * @property {string} title
 * @property {number} started
 * @property {number} seconds
 * @property {number} datagrams
 * @property {number} bytes
 * @property {number} spawns
 * @property {number} undecoded
 * @property {[string, number][]} shares
 * @property {Connection[]} connections
 * @property {(Usage & { actors: number, updates: number })[]} classes
 * @property {(Usage & { id: number?, name: string?, updates: number })[]} actors
 * @property {(Usage & { property: string, count: number })[]} properties
 * @property {{ subject: string, cause: string, count: number, first_frame: number }[]} problems
 * @property {number} step The width of a bandwidth bucket.
 * @property {number} omitted
 * @property {string[]} filters The flags that left something out.
 * @property {boolean} has_connection_losses Whether those admit what is on no channel.
 */

/**
 * @typedef {[time: number, kind: string, isUp: number, packet: number | null, bits: number,
 *   lost: number, text: string, count?: number, end?: number]} Row
 * @typedef {[lostDown: number[], lostUp: number[], resent: number[]]} Marks In milliseconds.
 * @typedef {[span: [after: number, before: number], count: number]} Gap Lost packets that the capture lacks.
 * @typedef {[Row[], Marks, Gap[][]?]?} Track
 * @typedef {[
 *   [channel: number, kind: string | null, actor: number | null, className: string | null,
 *     name: string | null, reason: string | null],
 *   [first: number, opened: number | null, acknowledged: number | null, closed: number | null,
 *     pooled: number | null],
 *   [bits: number, updates: number, calls: number, lost: number, resent: number],
 *   Track]} PackedLife
 * @typedef {{ first: number, bits: number[][] }} Series
 * @typedef {{ all: Series, classes: Record<string, Series> }} Bandwidth
 * @typedef {ReturnType<typeof unpackLife>} Life
 * @typedef {{ channel: number, lives: Life[] }} Lane
 * @typedef {ReturnType<typeof loadTimeline>} Timeline
 */

/** @param {string} id */
const parseElement = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");

/** @type {Summary} */
export const summary = parseElement("summary");

/** @param {Track} track */
function unpackTrack(track) {
  const [rows, [lostDown, lostUp, resent], gaps = [[], []]] = track ?? [[], [[], [], []]];
  return { rows, lostDown, lostUp, resentAt: resent, gaps };
}

/**
 * @param {PackedLife} packed
 * @param {number} last The end of its connection.
 */
function unpackLife([identity, times, counts, track], last) {
  const [channel, kind, actor, className, name, reason] = identity;
  const [first, opened, acknowledged, closed, pooled] = times;
  const [bits, updates, calls, lost, resent] = counts;
  const title = actor === null ? (kind ?? "Unknown") : `${name ?? className ?? "Actor"} ${actor}`;
  return {
    ...{ channel, actor, className, title, reason, bits, updates, calls, lost, resent },
    ...{ first, opened, acknowledged, closed, pooled, end: pooled ?? last },
    ...unpackTrack(track),
  };
}

/** @param {Pick<Life, "channel" | "actor" | "className" | "title">} life @param {string} query `#channel`, a NetGUID, or part of a class or name. */
export function matchesQuery({ channel, actor, className, title }, query) {
  const text = query.trim().toLowerCase();
  if (/^#\d+$/.test(text)) return channel === Number(text.slice(1));
  if (/^\d+$/.test(text)) return actor === Number(text);
  return `${title} ${className ?? "(unknown)"}`.toLowerCase().includes(text);
}

/** Who is on each connection, without their tracks. @type {Map<Connection, Parameters<typeof matchesQuery>[0][]>} */
const casts = new Map();

/** The index of the first connection that has a life for `query`, or -1. @param {string} query */
export const findConnection = (query) =>
  summary.connections.findIndex((connection) => {
    if (!casts.has(connection)) {
      const lives = loadTimeline(connection).lanes.flatMap((lane) => lane.lives);
      casts.set(
        connection,
        lives.map(({ channel, actor, className, title }) => ({ channel, actor, className, title })),
      );
    }
    return casts.get(connection)?.some((life) => matchesQuery(life, query));
  });

/** @param {Connection} connection */
export function loadTimeline(connection) {
  /** @type {[PackedLife[], Track, Bandwidth?]} */
  const [packed, track, bandwidth] = parseElement(`connection-${connection.number}`);
  /** @type {Map<number, Lane>} */
  const lanes = new Map();
  for (const life of packed.map((it) => unpackLife(it, connection.last))) {
    const lane = lanes.get(life.channel) ?? { channel: life.channel, lives: [] };
    const previous = lane.lives.at(-1);
    // The capture may lack the end of the life before.
    if (previous) previous.end = Math.min(previous.end, life.first);
    lane.lives.push(life);
    lanes.set(life.channel, lane);
  }
  const sorted = [...lanes.values()].sort((a, b) => a.channel - b.channel);
  return { connection, lanes: sorted, bandwidth, ...unpackTrack(track) };
}
