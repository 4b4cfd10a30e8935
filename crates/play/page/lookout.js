// Whom or what a spectator watches: a player, or a place that keys and dragging move.

/** @import { Player } from "./generated/play.js" */
/** @import { Stage } from "./stage.js" */
/** @import { Place, Watching } from "./types.js" */
import { byId, selectOf } from "./dom.js";
import { isForGame, onShortcuts } from "./input.js";

const PIXELS_A_SECOND = 700;
/** The server hears of a moving view this often. It sends much more than is on the screen. */
const REPORT_MS = 150;

export class Lookout {
  #player;
  #stage;
  #reach;
  #held = new Set();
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
   * @param {Player} player
   * @param {Stage} stage
   * @param {number} reach how far from the origin the view may go
   * @param {string | null} awaited
   */
  constructor(player, stage, reach, awaited) {
    this.#player = player;
    this.#stage = stage;
    this.#reach = reach;
    this.#awaited = awaited;
    const [list, canvas] = [selectOf("watched"), byId("stage")];
    list.addEventListener("change", () => this.#choose(list.value));
    onShortcuts({
      KeyF: () => this.#choose(""),
      KeyV: () => this.#choose(list.options[(list.selectedIndex + 1) % list.length].value),
    });
    addEventListener("keydown", (event) => {
      if (!isForGame(event) || !/^Key[WASD]$/.test(event.code)) return;
      // A list that has the focus would take the letter for the start of a name.
      event.preventDefault();
      this.#held.add(event.code);
    });
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    addEventListener("blur", () => this.#held.clear());
    canvas.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
      if (buttons) this.#move(-movementX, movementY);
    });
    canvas.addEventListener("wheel", ({ deltaY }) => stage.magnify(Math.exp(-deltaY / 600)), {
      passive: true,
    });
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
    const way = (/** @type {string} */ more, /** @type {string} */ less) =>
      (Number(this.#held.has(more)) - Number(this.#held.has(less))) * elapsed * PIXELS_A_SECOND;
    this.#move(way("KeyD", "KeyA"), way("KeyW", "KeyS"));
    if (this.#wanted === undefined && watched === null) this.#stage.lookAt(this.#place);

    if (!this.#isReported && performance.now() >= this.#reportedAt + REPORT_MS) {
      if (this.#wanted === undefined) this.#player.watch_place(...this.#place);
      else this.#player.watch_player(this.#wanted);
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
