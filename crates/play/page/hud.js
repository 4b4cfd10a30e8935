// The panels round the arena.

/** @import { Session } from "./session.js" */
/** @import { Frame, Notice } from "./types.js" */
import { ChannelTable } from "./channels.js";
import { byId, element, inputOf, setText } from "./dom.js";
import { PawnNews, announce, announceKill } from "./feed.js";
import { offerFolding } from "./folds.js";
import { onShortcuts } from "./keys.js";
import { colourOf } from "./pen.js";

const REFRESH_MS = 100;
const SCORE_ROWS = 12;
const FIGURES = ["round-trip", "lost", "down", "delay", "corrections"];

export class Hud {
  #session;
  #channels = new ChannelTable();
  #pawnNews = new PawnNews();
  #refreshed = 0;
  /** @type {{time: number, bytes: number} | undefined} */
  #received;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    offerFolding();
    byId("network").addEventListener("input", () => this.#emulate());
    this.#emulate();
    onShortcuts({ KeyR: ({ repeat }) => repeat || byId("overlay").click() });
  }

  clearFeed() {
    byId("feed").replaceChildren();
  }

  get wantsOverlay() {
    return inputOf("overlay").checked;
  }

  /** @param {Frame} frame */
  show(frame) {
    const [{ state, name, watches }, me] = [this.#session, frame.figures.find((it) => it.isMe)];
    frame.notices.forEach((notice) => this.#heed(notice));
    frame.effects.forEach((effect) => announceKill(effect, me?.id));
    if (me && !watches) this.#pawnNews.see(name, me.id);
    if (performance.now() < this.#refreshed + REFRESH_MS) return;
    this.#refreshed = performance.now();

    setText("fate", me?.respawnIn && state === "connected" ? `Back in ${me.respawnIn}` : "");
    byId("board").hidden = !frame.door;
    setText("way", `get ${frame.door}`);
    setText("link", state);
    setText("pawn", String(me?.id ?? "–"));
    byId("health").style.setProperty("--health", String(Math.min(me?.health ?? 0, 1)));
    byId("health").ariaValueNow = String(Math.round((me?.health ?? 0) * 100));
    this.#showNetwork(state === "connected" ? frame : { ...frame, traffic: null });
    this.#channels.show(frame.channels);
    showScores(frame.scores, me?.id);
  }

  #emulate() {
    const [lag, loss] = [inputOf("lag").valueAsNumber, inputOf("loss").valueAsNumber];
    setText("lag-value", `${lag} ms`);
    setText("loss-value", `${loss}%`);
    this.#session.player?.emulate(lag, loss);
  }

  /** @param {Notice} notice */
  #heed(notice) {
    if (notice.type === "joined") {
      this.#pawnNews.onJoined(notice.resumed);
      // The client may be a new one.
      this.#emulate();
    } else if (notice.type === "warning") {
      announce(notice.text);
    } else if (notice.type === "opening" || notice.type === "closing") {
      this.#channels.note(notice.index, notice.type);
    }
  }

  /** @param {Frame} frame */
  #showNetwork({ traffic, delayMs, corrections }) {
    const ms = traffic?.round_trip_ms ?? undefined;
    const roundTrip = ms === undefined ? "–" : `${Math.round(ms)} ms`;
    setText("ping", roundTrip);
    if (!traffic) {
      this.#received = undefined;
      return FIGURES.forEach((id) => setText(id, "–"));
    }
    setText("round-trip", roundTrip);
    setText("lost", `${(traffic.loss * 100).toFixed(1)}%`);
    setText("delay", `${Math.round(delayMs)} ms`);
    setText("corrections", String(corrections));
    const now = { time: performance.now(), bytes: traffic.bytes_received };
    const { time, bytes } = (this.#received ??= now);
    if (now.time < time + 1000) return;
    setText("down", `${(Math.max(0, now.bytes - bytes) / (now.time - time)).toFixed(1)} kB/s`);
    this.#received = now;
  }
}

/** @param {Frame["scores"]} scores @param {number} [me] */
function showScores(scores, me) {
  const listed = scores.filter(({ id }, rank) => rank < SCORE_ROWS || id === me);
  const rows = listed.map(({ id, name, points, deaths, isBot, isConnected }) => {
    const [row, isMe] = [document.createElement("tr"), id === me];
    const note = isBot ? "bot" : isConnected ? "" : "away";
    row.append(...[name, note, points, deaths].map((cell) => element("td", String(cell))));
    row.className = isMe ? "me" : note;
    row.style.setProperty("--colour", colourOf({ id, isMe }));
    return row;
  });
  byId("scores").replaceChildren(...rows);
  setText("points", String(scores.find(({ id }) => id === me)?.points ?? ""));
}
