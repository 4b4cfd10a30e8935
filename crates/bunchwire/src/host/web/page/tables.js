// The lists of players, channels and an actor's properties.

/** @import { Choice, Link, Status } from "./api.js" */
import { byId, count, rate, setChildren, setText } from "./dom.js";

const VALUE_CHARS = 300;

/** @typedef {[text: string, className?: string, title?: string]} Cell */

/**
 * @param {string} id
 * @param {{key?: number | null, cells: Cell[]}[]} rows those with a key can be chosen
 * @param {number} [chosen]
 */
function setRows(id, rows, chosen) {
  setChildren(byId(id), "tr", rows, (row, { key, cells }) => {
    row.dataset.key = String(key ?? "");
    row.ariaCurrent = String(Boolean(key) && key === chosen);
    if (key) row.tabIndex = 0;
    else row.removeAttribute("tabindex");
    setChildren(row, "td", cells, (cell, [text, className = "", title = ""]) => {
      setText(cell, text);
      Object.assign(cell, { className, title });
    });
  });
}

/**
 * @param {string} id
 * @param {(key: number) => void} choose
 */
export function onRowChosen(id, choose) {
  /** @param {Event} event */
  const chooseTarget = (event) => {
    const key = /** @type {Element} */ (event.target).closest("tr")?.dataset.key;
    if (key) choose(Number(key));
  };
  byId(id).addEventListener("click", chooseTarget);
  byId(id).addEventListener("keydown", (event) => event.key === "Enter" && chooseTarget(event));
}

/** @type {(value: number, warn: number, bad: number) => string} */
const grade = (value, warn, bad) => (value >= bad ? "bad" : value >= warn ? "warn" : "good");

/** @type {(link: Link, bytesPerSecond?: number) => Cell[]} */
function linkCells({ addr, websocket, round_trip_ms: ms, loss, rate_limit, wait }, bytesPerSecond) {
  return [
    [websocket ? "WebSocket" : "UDP", "faint", addr],
    ms === null ? ["–"] : [`${Math.round(ms)} ms`, grade(ms, 120, 250)],
    [`${(loss * 100).toFixed(1)}%`, grade(loss, 0.02, 0.1)],
    [bytesPerSecond === undefined ? "–" : rate(bytesPerSecond)],
    wait ? [rate_limit, "warn", wait] : ["–", "faint"],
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
  const rows = players.map(({ number, name, spectator, link }) => {
    /** @type {Cell[]} */
    let cells = [["kept", "warn"], ["–"], ["–"], ["–"], ["–"]];
    if (link) {
      const bytes = link.bytes_sent - (linksBefore.get(number)?.bytes_sent ?? NaN);
      const seconds = status.uptime - earlier.uptime;
      cells = linkCells(link, bytes >= 0 && seconds > 0 ? bytes / seconds : undefined);
    }
    cells.unshift(
      [name, link ? "" : "faint", `#${number}`],
      [spectator ? "spectator" : "", "role"],
    );
    return { key: number, cells };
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
 * @param {Status} status
 * @param {Choice} choice
 */
export function showChannels({ channels, players }, choice) {
  const rows = (channels?.rows ?? []).map(({ index, kind, state, actor, class: className }) => ({
    key: actor,
    /** @type {Cell[]} */
    cells: [[String(index), "faint"], [className ?? kind], [String(actor ?? "–")], [state, state]],
  }));
  setRows("channels", rows, choice.actor);
  const { name, link } = players.find(({ number }) => number === choice.player) ?? {};
  setText(byId("wait"), link?.wait ?? "");
  const shown = channels && rows.length < channels.count ? `${count(rows.length)} of ` : "";
  setText(byId("channels-note"), channels ? `${shown}${count(channels.count)} to ${name}` : "");
}

/**
 * @param {Status} status
 * @param {Choice} choice
 */
export function showActor({ actor }, choice) {
  const rows = Object.entries(actor?.props ?? {}).map(([name, value]) => {
    const text = JSON.stringify(value);
    const brief = text.length > VALUE_CHARS ? `${text.slice(0, VALUE_CHARS)}…` : text;
    return { cells: /** @type {Cell[]} */ ([[name, "faint"], [brief]]) };
  });
  setRows("properties", rows);
  setText(byId("actor-note"), actor ? `${actor.class} ${actor.id}` : "");
  const absent = choice.actor
    ? `Actor ${choice.actor} is gone.`
    : "Choose an actor on the map, or a channel, to see why the player has or lacks it.";
  setText(byId("why"), actor ? (actor.why ?? "Choose a player to ask why it has this.") : absent);
  byId("why").className = actor?.why ? "" : "faint";
}
