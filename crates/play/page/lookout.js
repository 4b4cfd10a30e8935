// Whom or what a spectator watches: a player, or a place that keys and dragging move.

/** @import { Session } from "./session.js" */
/** @import { Stage } from "./stage.js" */
/** @import { Place, Watching } from "./types.js" */
import { byId, selectOf } from "./dom.js";
import { Held, onShortcuts } from "./keys.js";

const PIXELS_A_SECOND = 700;
/** The server hears of a moving view this often. It sends much more than is on the screen. */
const REPORT_MS = 150;

export class Lookout {
  #session;
  #stage;
  #reach;
  #held;
  /** The player that was asked for, or else the place. @type {number | undefined} */
  #wanted;
  /** @type {Place} */
  #place = [0, 0];
  #isReported = true;
  #reportedAt = 0;
  /** A name from the page's URL, until that player appears. */
  #awaited;
  #listed = "";

  /**
   * @param {Session} session
   * @param {Stage} stage
   * @param {number} reach how far from the origin the view may go
   * @param {string | null} awaited
   */
  constructor(session, stage, reach, awaited) {
    this.#session = session;
    this.#stage = stage;
    this.#reach = reach;
    this.#awaited = awaited;
    const [list, canvas] = [selectOf("watched"), byId("stage")];
    list.addEventListener("change", () => this.#choose(list.value));
    const watches = () => session.watches;
    const next = () => list.options[(list.selectedIndex + 1) % list.length]?.value ?? "";
    onShortcuts({ KeyF: () => this.#choose(""), KeyV: () => this.#choose(next()) }, watches);
    this.#held = new Held(["KeyW", "KeyA", "KeyS", "KeyD"], watches);
    canvas.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
      if (buttons && watches()) this.#move(-movementX, movementY);
    });
    canvas.addEventListener(
      "wheel",
      ({ deltaY }) => watches() && stage.magnify(Math.exp(-deltaY / 600)),
      {
        passive: true,
      },
    );
  }

  /** @param {string} value a player's id, or nothing for the free view */
  #choose(value) {
    this.#wanted = value ? Number(value) : undefined;
    // At once, or a drag would start from the player again and again until the server answers.
    selectOf("watched").value = value;
    [this.#place, this.#awaited] = [this.#stage.target, null];
    [this.#isReported, this.#reportedAt] = [false, -Infinity];
  }

  /** @param {number} right @param {number} up in pixels */
  #move(right, up) {
    if (!right && !up) return;
    if (this.#wanted !== undefined || selectOf("watched").value) this.#choose("");
    const [x, y] = [right, up].map((by, axis) => this.#place[axis] + this.#stage.metres(by));
    const share = Math.min(1, this.#reach / Math.hypot(x, y));
    [this.#place, this.#isReported] = [[x * share, y * share], false];
  }

  /** A new connection starts at the origin. The default is left unsaid, lest it end others' choice. */
  onJoined() {
    this.#isReported = this.#wanted === undefined && this.#place.every((axis) => axis === 0);
  }

  /** @param {Watching} watching @param {number} elapsed seconds */
  update({ players, watched }, elapsed) {
    const awaited = players.find(({ name }) => name === this.#awaited);
    if (awaited) this.#choose(String(awaited.id));
    const { active } = this.#held.read();
    const way = (/** @type {string} */ more, /** @type {string} */ less) =>
      (Number(active.has(more)) - Number(active.has(less))) * elapsed * PIXELS_A_SECOND;
    this.#move(way("KeyD", "KeyA"), way("KeyW", "KeyS"));
    if (this.#wanted === undefined && watched === null) this.#stage.lookAt(this.#place);

    if (!this.#isReported && performance.now() >= this.#reportedAt + REPORT_MS) {
      if (this.#wanted === undefined) this.#session.player?.watch_place(...this.#place);
      else this.#session.player?.watch_player(this.#wanted);
      [this.#isReported, this.#reportedAt] = [true, performance.now()];
    }
    this.#showChoice(players, watched);
  }

  /** Only on a change, which would close an open list. @param {Watching["players"]} players @param {number?} watched */
  #showChoice(players, watched) {
    const listed = JSON.stringify([players.sort((a, b) => a.id - b.id), watched]);
    if (listed === this.#listed) return;
    this.#listed = listed;
    const options = players.map(
      ({ id, name }) => new Option(name, String(id), false, id === watched),
    );
    selectOf("watched").replaceChildren(new Option("Free view", ""), ...options);
  }
}
