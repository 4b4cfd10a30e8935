// Getting onto the server and staying there, without ever leaving the page.
//
// The client reconnects by itself. What it cannot know is that a server has come back with other terms,
// such as a new key, so the page asks for those again whenever the client gives up.

/** @import { Controls, Frame, Notice } from "./types.js" */
import { setText } from "./dom.js";
import { hideDoor, onEntering, showDoor, visitOfUrl } from "./door.js";
import init, { Player } from "./generated/play.js";
import { Tabs } from "./tabs.js";

const RETRY_MS = 1000;
const FETCH_MS = 10_000;
/** A server sends something five times a second. */
const SILENCE_MS = 1500;
/** How often the WebSocket of a server that answers otherwise may fail, before the page says so. */
const SOCKET_ATTEMPTS = 3;

const BANNERS = {
  connecting: ["Connecting…", ""],
  waiting: ["The server cannot be reached", "Trying again…"],
  connected: ["", ""],
  silent: ["The server is not answering", "Waiting for it…"],
  reconnecting: ["The connection is lost", "Reconnecting…"],
  moving: ["Moving to the next server…", ""],
  closed: ["", ""],
};

/** @type {Record<string, string>} */
const ENDINGS = {
  kicked: "You were kicked",
  refused: "The server refused you",
  shutdown: "The server has shut down",
  replaced: "You were replaced",
};
const ELSEWHERE = "You are playing in another tab. Press Play to go on in this one.";
const NO_SOCKET =
  "The server answers, but its WebSocket does not. " +
  "A proxy must forward WebSockets, and the server must allow this page's origin.";

/** What there is to draw without a client. @type {Frame} */
const NOTHING = {
  ...{ notices: [], figures: [], rockets: [], cars: [], balls: [], pickups: [], crates: [] },
  ...{ scores: [], effects: [], channels: [], corrections: 0, delayMs: 0 },
  ...{ focus: null, door: null, traffic: null },
};

/** The terms that a page cannot change to. @param {string} terms */
const pageFor = (terms) => JSON.stringify(JSON.parse(terms), ["module", "is_replay"]);

export class Session {
  /** There is none at the door, or while the server cannot be reached. @type {Player | undefined} */
  player;
  /** @type {keyof BANNERS} */
  state = "connecting";
  /** The player's, or the spectator's. */
  name = "";
  watches = false;
  #terms = "";
  #tabs = new Tabs(() => this.#stop(ELSEWHERE));
  /** Counts the tries at joining, so that one which is overtaken can tell. */
  #turn = 0;
  /** A client that is not run until the server is back. @type {Player | undefined} */
  #held;
  #socketFailures = 0;
  #heard = { packets: 0, time: 0 };

  /** Loads the client, and then joins or asks for a name. */
  async start() {
    [this.#terms] = await Promise.all([this.#fetchTerms(), this.#persist(() => init())]);
    const isReplay = JSON.parse(this.#terms).is_replay;
    document.body.classList.toggle("replay", isReplay);
    const enter = () => {
      const { name, watches } = visitOfUrl();
      this.watches = watches || isReplay;
      this.name = name || (this.watches ? "Spectator" : "");
      if (!this.name) return this.#stop("");
      document.body.classList.toggle("watching", this.watches);
      // Only a key makes two logins the same player.
      if (!this.watches && JSON.parse(this.#terms).key) this.#tabs.claim(this.name);
      this.#socketFailures = 0;
      this.#enter("connecting");
      hideDoor();
      this.#join();
    };
    onEntering(enter);
    enter();
  }

  /** Runs the client for one frame. @param {Controls} controls @returns {Frame} */
  frame({ right, up, aim, fire, launch, board }) {
    if (!this.player || this.player === this.#held) return NOTHING;
    /** @type {Frame} */
    const frame = JSON.parse(this.player.frame(right, up, aim, fire, launch, board));
    const last = frame.notices.findLast(({ type }) => type === "closed" || type === "reconnecting");
    const goesOn = last?.type !== "closed";
    frame.notices.forEach((notice) => this.#heed(notice, goesOn));
    this.#listen(frame.traffic?.packets_received ?? 0);
    return frame;
  }

  /** @param {Notice} notice @param {boolean} goesOn whether the client will try again by itself */
  #heed(notice, goesOn) {
    if (notice.type === "joined") {
      [this.#socketFailures, this.#heard.time] = [0, performance.now()];
      this.#enter("connected");
    } else if (notice.type === "closed" && goesOn) {
      this.#enter(notice.reason === "handover" ? "moving" : "reconnecting");
    } else if (notice.type === "closed") {
      this.#onEnd(notice.reason, notice.detail);
    } else if (notice.type === "reconnecting") {
      this.#holdBack();
    }
  }

  /** A browser may delay each socket for longer, the more have failed. It does not do that to a fetch. */
  async #holdBack() {
    const held = (this.#held = this.player);
    await this.#fetchTerms();
    if (this.#held === held) this.#held = undefined;
  }

  /** @param {string} reason @param {string} detail */
  #onEnd(reason, detail) {
    const text = [ENDINGS[reason] ?? `The connection has ended (${reason})`, detail];
    const ending = text.filter(Boolean).join(": ");
    if (reason === "unreachable" || reason === "timeout") {
      this.#join(++this.#socketFailures < SOCKET_ATTEMPTS ? undefined : NO_SOCKET);
    } else if (reason === "refused") {
      this.#join(ending);
    } else {
      this.#stop(ending);
    }
  }

  /** @param {number} packets */
  #listen(packets) {
    if (this.state !== "connected" && this.state !== "silent") return;
    if (packets !== this.#heard.packets) this.#heard = { packets, time: performance.now() };
    this.#enter(performance.now() - this.#heard.time > SILENCE_MS ? "silent" : "connected");
  }

  /** @param {string} [verdict] what to say instead, if the server's terms are still the same */
  async #join(verdict) {
    const turn = this.#dropPlayer();
    if (this.state === "connected" || this.state === "silent") this.#enter("reconnecting");
    const [before, terms] = [this.#terms, await this.#fetchTerms()];
    if (turn !== this.#turn) return;
    if (verdict && terms === before) return this.#stop(verdict);
    if (pageFor(terms) !== pageFor(before)) return location.reload();
    this.#terms = terms;
    const options = new URLSearchParams(location.search);
    options.set("PlayerName", this.name);
    const socket = new URL("socket", location.href).href.replace(/^http/, "ws");
    try {
      this.player = new Player(socket, terms, [...options].flat(), this.watches);
    } catch (error) {
      this.#stop(/** @type {Error} */ (error).message);
    }
  }

  /** @param {string} trouble */
  #stop(trouble) {
    this.#dropPlayer();
    this.#tabs.release();
    this.#enter("closed");
    showDoor(trouble);
  }

  #dropPlayer() {
    this.player?.free();
    this.player = undefined;
    return ++this.#turn;
  }

  #fetchTerms() {
    return this.#persist(async () => {
      const response = await fetch("play/terms.json", { signal: AbortSignal.timeout(FETCH_MS) });
      // A proxy answers for a server that is down.
      if (!response.ok) throw new TypeError(response.statusText);
      return response.text();
    });
  }

  /**
   * Tries until the server answers.
   * @template T
   * @param {() => Promise<T>} load
   */
  async #persist(load) {
    for (;;) {
      try {
        return await load();
      } catch (error) {
        if (error instanceof WebAssembly.CompileError || error instanceof WebAssembly.LinkError) {
          this.#stop(`The game cannot be loaded: ${error.message}`);
          throw error;
        }
        this.#socketFailures = 0;
        if (this.state !== "closed" && !this.player) this.#enter("waiting");
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  /** @param {keyof BANNERS} state */
  #enter(state) {
    this.state = state;
    setText("news", BANNERS[state][0]);
    setText("advice", BANNERS[state][1]);
  }
}
