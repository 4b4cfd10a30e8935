// The panels round the arena.

/** @import { Effect, Frame, Notice } from "./types.js" */
import { ChannelTable } from "./channels.js";
import { byId, element, inputOf, setText } from "./dom.js";
import { showDoor } from "./door.js";
import { onShortcuts } from "./input.js";
import { colourOf } from "./pen.js";

const REFRESH_MS = 100;
const FEED_LINES = 5;
const FEED_MS = 6000;
const SCORE_ROWS = 12;
const BANNERS = {
  connecting: "Connecting…",
  reconnecting: "Reconnecting…",
  moving: "Moving to the next server…",
  closed: "",
};

/** @param {(string | Node)[]} parts */
function announce(...parts) {
  const [feed, item] = [byId("feed"), document.createElement("li")];
  item.append(...parts);
  feed.append(item);
  if (feed.childElementCount > FEED_LINES) feed.firstElementChild?.remove();
  setTimeout(() => item.remove(), FEED_MS);
}

export class Hud {
  #channels = new ChannelTable();
  /** @type {"connecting" | "connected" | "reconnecting" | "moving" | "closed"} */
  #link = "connecting";
  #refreshed = 0;
  #received = { time: 0, bytes: 0 };

  /** @param {(lagMs: number, lossPercent: number) => void} emulate */
  constructor(emulate) {
    const apply = () => {
      const [lag, loss] = [inputOf("lag").valueAsNumber, inputOf("loss").valueAsNumber];
      setText("lag-value", `${lag} ms`);
      setText("loss-value", `${loss}%`);
      emulate(lag, loss);
    };
    byId("network").addEventListener("input", apply);
    apply();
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
    const me = frame.figures.find((figure) => figure.isMe);
    frame.notices.forEach((notice) => this.#heed(notice));
    frame.effects.forEach((effect) => announceKill(effect, me?.name));
    if (performance.now() < this.#refreshed + REFRESH_MS) return;
    this.#refreshed = performance.now();

    const fate = me?.respawnIn ? `Back in ${me.respawnIn}` : "";
    setText("banner", this.#link === "connected" ? fate : BANNERS[this.#link]);
    byId("board").hidden = !frame.door;
    setText("way", `get ${frame.door}`);
    setText("link", this.#link);
    setText("pawn", String(me?.id ?? "–"));
    byId("health").style.setProperty("--health", String(Math.min(me?.health ?? 0, 1)));
    byId("health").ariaValueNow = String(Math.round((me?.health ?? 0) * 100));
    this.#showNetwork(frame);
    this.#channels.show(frame.channels);
    showScores(frame.scores, me?.name);
  }

  /** @param {Notice} notice */
  #heed(notice) {
    if (notice.type === "joined") {
      [this.#link, byId("door").hidden] = ["connected", true];
      if (notice.resumed) announce("You are back in your pawn");
    } else if (notice.type === "reconnecting") {
      if (this.#link !== "moving") [this.#link, byId("door").hidden] = ["reconnecting", true];
    } else if (notice.type === "closed" && notice.reason === "handover") {
      this.#link = "moving";
    } else if (notice.type === "closed") {
      this.#link = "closed";
      const cause = notice.reason === "unreachable" ? "the WebSocket is closed" : notice.detail;
      showDoor([notice.reason, cause].filter(Boolean).join(": "));
    } else if (notice.type === "warning") {
      announce(notice.text);
    } else {
      this.#channels.note(notice.index, notice.type);
    }
  }

  /** @param {Frame} frame */
  #showNetwork({ traffic, delayMs, corrections }) {
    if (!traffic) return;
    setText("round-trip", `${Math.round(traffic.round_trip_ms ?? 0)} ms`);
    setText("lost", `${(traffic.loss * 100).toFixed(1)}%`);
    setText("delay", `${Math.round(delayMs)} ms`);
    setText("corrections", String(corrections));
    const [time, bytes] = [performance.now(), traffic.bytes_received];
    if (time < this.#received.time + 1000) return;
    const perMs = Math.max(0, bytes - this.#received.bytes) / (time - this.#received.time);
    setText("down", `${perMs.toFixed(1)} kB/s`);
    this.#received = { time, bytes };
  }
}

/** @param {Effect} effect @param {string} [myName] */
function announceKill(effect, myName) {
  if (effect.type !== "kill") return;
  const [killer, victim] = [effect.killer, effect.victim].map((name) => {
    const tag = element("bdi", name);
    tag.style.color = colourOf({ name, isMe: name === myName });
    return tag;
  });
  announce(killer, " got ", victim);
}

/** @param {Frame["scores"]} scores @param {string} [myName] */
function showScores(scores, myName) {
  const listed = scores.filter(({ name }, rank) => rank < SCORE_ROWS || name === myName);
  const rows = listed.map(({ name, points, deaths, isBot, isConnected }) => {
    const [row, isMe] = [document.createElement("tr"), name === myName && !isBot];
    const note = isBot ? "bot" : isConnected ? "" : "away";
    row.append(...[name, note, points, deaths].map((cell) => element("td", String(cell))));
    row.className = isMe ? "me" : note;
    row.style.setProperty("--colour", colourOf({ name, isMe }));
    return row;
  });
  byId("scores").replaceChildren(...rows);
}
