// The lists of players, channels and an actor's properties.

/** @import { Choice, Link, Status } from "./api.js" */
import { byId, count, rate, setChildren, setText } from "./dom.js";
import { rove, settle } from "./roving.js";

const VALUE_CHARS = 2000;
/** After this many seconds without a packet, a link's figures are old news. */
const SILENCE = 1.5;

/** @typedef {[text: string, className?: string]} Cell */

/**
 * A row stays the same element for as long as its `id` is listed, and so keeps the focus and a click.
 * @param {string} table
 * @param {{id: string, key?: number | null, cells: Cell[]}[]} rows those with a key can be chosen
 * @param {number} [chosen]
 */
function setRows(table, rows, chosen) {
  const [body, wanted] = [byId(table), new Set(rows.map(({ id }) => id))];
  /** @type {Map<string, HTMLElement>} */
  const kept = new Map();
  for (const row of body.querySelectorAll("tr")) {
    const id = row.dataset.id ?? "";
    if (wanted.has(id)) kept.set(id, row);
    else {
      if (row === document.activeElement) body.focus({ preventScroll: true });
      row.remove();
    }
  }
  let next = body.firstElementChild;
  for (const { id, key, cells } of rows) {
    const row = kept.get(id) ?? document.createElement("tr");
    if (row === next) next = row.nextElementSibling;
    else body.insertBefore(row, next);
    Object.assign(row.dataset, { id, key: key ?? "" });
    row.ariaCurrent = String(Boolean(key) && key === chosen);
    if (key && !kept.has(id)) row.tabIndex = -1;
    setChildren(row, "td", cells, (cell, [text, className = ""]) => {
      setText(cell, text);
      cell.className = className;
    });
  }
  settle(body);
}

/**
 * @param {string} id
 * @param {(key: number) => void} choose
 */
export function onRowChosen(id, choose) {
  /** @param {Event} event */
  const chooseTarget = (event) => {
    const key = /** @type {Element} */ (event.target).closest("tr")?.dataset.key;
    event.preventDefault();
    if (key) choose(Number(key));
  };
  rove(byId(id));
  byId(id).addEventListener("click", chooseTarget);
  byId(id).addEventListener(
    "keydown",
    (event) => /^(Enter| )$/.test(event.key) && chooseTarget(event),
  );
}

/** By number, each player's name, with that number if another has the same. @param {Status} status */
export function namesOf({ players }) {
  /** @type {Map<string, number>} */
  const uses = new Map();
  for (const { name } of players) uses.set(name, (uses.get(name) ?? 0) + 1);
  return new Map(
    players.map(({ number, name }) => [number, uses.get(name) === 1 ? name : `${name} #${number}`]),
  );
}

/** @type {(status: Status, number?: number) => string | undefined} */
export const nameOf = (status, number) => namesOf(status).get(number ?? NaN);

/** @type {(value: number, warn: number, bad: number) => string} */
const grade = (value, warn, bad) => (value >= bad ? "bad" : value >= warn ? "warn" : "good");

/** @type {(link: Link, bytesPerSecond?: number) => Cell[]} */
function linkCells(
  { websocket, round_trip_ms: ms, loss, silence, rate_limit, wait },
  bytesPerSecond,
) {
  const isSilent = silence > SILENCE;
  return [
    isSilent
      ? [`silent ${Math.round(silence)} s`, "bad"]
      : [websocket ? "WebSocket" : "UDP", "faint"],
    isSilent || ms === null ? ["–"] : [`${Math.round(ms)} ms`, grade(ms, 120, 250)],
    isSilent ? ["–"] : [`${(loss * 100).toFixed(1)}%`, grade(loss, 0.02, 0.1)],
    [bytesPerSecond === undefined ? "–" : rate(bytesPerSecond)],
    wait ? [rate_limit, "warn"] : ["–", "faint"],
  ];
}

/**
 * @param {Status} status
 * @param {Status} earlier
 * @param {Choice} choice
 */
export function showPlayers(status, earlier, choice) {
  const { players, seats, has_more_players: hasMore } = status;
  const linksBefore = new Map(earlier.players.map(({ number, link }) => [number, link]));
  const names = namesOf(status);
  const rows = players.map(({ number, spectator, link }) => {
    /** @type {Cell[]} */
    let cells = [["kept", "warn"], ["–"], ["–"], ["–"], ["–"]];
    if (link) {
      const bytes = link.bytes_sent - (linksBefore.get(number)?.bytes_sent ?? NaN);
      const seconds = status.uptime - earlier.uptime;
      cells = linkCells(link, bytes >= 0 && seconds > 0 ? bytes / seconds : undefined);
    }
    cells.unshift(
      [names.get(number) ?? "", link ? "" : "faint"],
      [spectator ? "spectator" : "", "role"],
    );
    return { id: String(number), key: number, cells };
  });
  setRows("players", rows, choice.player);
  const kept = players.filter(({ link }) => !link).length;
  const watching = players.filter(({ spectator }) => spectator).length;
  const playing = players.length - kept - watching;
  const seated = `${count(playing)} connected, ${count(kept)} kept, ${count(seats)} seats, `;
  const note = `${status.replay ? "" : seated}${count(watching)} watching`;
  setText(byId("players-note"), hasMore ? `the first ${count(players.length)}` : note);
  setText(byId("headcount"), status.replay ? "spectators" : "players");
  setText(byId("total-players"), count(status.replay ? watching : playing) + (hasMore ? "+" : ""));
}

/**
 * Why there is nothing to say about the chosen player, if so.
 * @type {(status: Status, choice: Choice, name: string) => string}
 */
function absenceOf({ players, channels }, choice, name) {
  if (choice.player === undefined) return "No player is connected.";
  if (!channels) return `${name} has left. Choose another player.`;
  const player = players.find(({ number }) => number === choice.player);
  return player && !player.link ? `${name} is away, and the server keeps their place.` : "";
}

/**
 * @param {Status} status
 * @param {Choice} choice
 * @param {string} name the chosen player's
 */
export function showChannels(status, choice, name) {
  const { channels, players } = status;
  const rows = (channels?.rows ?? []).map(({ index, kind, state, actor, class: className }) => ({
    id: `${index} ${actor}`,
    key: actor,
    /** @type {Cell[]} */
    cells: [[String(index), "faint"], [className ?? kind], [String(actor ?? "–")], [state, state]],
  }));
  setRows("channels", rows, choice.actor);
  const link = players.find(({ number }) => number === choice.player)?.link;
  setText(byId("absence"), absenceOf(status, choice, name));
  setText(byId("wait"), link?.wait ? `${name}: ${link.wait}` : "");
  const shown = channels && rows.length < channels.count ? `${count(rows.length)} of ` : "";
  const note = channels && link && `${shown}${count(channels.count)} to ${name} at ${link.addr}`;
  setText(byId("channels-note"), note ?? "");
}

/**
 * @param {Status} status
 * @param {Choice} choice
 * @param {string} name the chosen player's
 */
export function showActor(status, choice, name) {
  const { actor } = status;
  const rows = Object.entries(actor?.props ?? {}).map(([id, value]) => {
    const text = JSON.stringify(value);
    const rest = text.length - VALUE_CHARS;
    const brief =
      rest > 0 ? `${text.slice(0, VALUE_CHARS)}… and ${count(rest)} more characters` : text;
    return { id, cells: /** @type {Cell[]} */ ([[id, "faint"], [brief]]) };
  });
  setRows("properties", rows);
  setText(byId("actor-note"), actor ? `${actor.class} ${actor.id}` : "");
  const absent = choice.actor
    ? `There is no actor ${choice.actor}.`
    : "Choose an actor on the map, by its channel or by its id, to see why the player has or lacks it.";
  const why = actor?.why ? `For ${name}: ${actor.why}` : absenceOf(status, choice, name);
  setText(byId("why"), actor ? why : absent);
  byId("why").className = actor?.why ? "" : "faint";
}
