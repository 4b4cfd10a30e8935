// A replay's controls. They work through the console, so a broadcast obeys them too.

/** @import { Mark, Replay } from "./api.js" */
import { fetchMarks, runCommand } from "./api.js";
import { byId, setChildren, setText } from "./dom.js";
import { rove, settle } from "./roving.js";

/** Marks closer than the bar's length over this share a button. */
const SLOTS = 150;
const NAMES_PER_SLOT = 8;

/** @param {number} seconds */
const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${(Math.floor((seconds % 60) * 10) / 10).toFixed(1).padStart(4, "0")}`;

export class ReplayBar {
  #scrub = /** @type {HTMLInputElement} */ (byId("scrub"));
  #speed = /** @type {HTMLSelectElement} */ (byId("speed"));
  /** @type {Mark[]} */
  #marks = [];
  /** The count of marks and the duration for which the buttons were laid out. */
  #layout = "";
  #isHeld = false;
  #isSeeking = false;
  /** @type {number | undefined} */
  #wanted;
  #onFailure;

  /** @param {(error: Error) => void} onFailure */
  constructor(onFailure) {
    this.#onFailure = onFailure;
    for (const [id, line] of [
      ["pause", "demopause"],
      ["back", "demostep back"],
      ["step", "demostep"],
    ]) {
      byId(id).addEventListener("click", () => this.#run(line));
    }
    this.#speed.addEventListener("change", () => this.#run(`demospeed ${this.#speed.value}`));
    this.#scrub.addEventListener("input", () => this.#seek(this.#scrub.valueAsNumber));
    this.#scrub.addEventListener("pointerdown", () => (this.#isHeld = true));
    for (const type of ["pointerup", "pointercancel"])
      addEventListener(type, () => (this.#isHeld = false));
    rove(byId("marks"));
    byId("marks").addEventListener("click", ({ target }) => {
      const { seconds } = /** @type {HTMLElement} */ (target).dataset;
      // A little more, lest rounding land on the tick before.
      if (seconds) this.#seek(Number(seconds) + 1e-4);
    });
  }

  /** @param {string} line */
  #run(line) {
    return runCommand(line).catch(this.#onFailure);
  }

  /** One at a time, so that a drag's last place is the last to arrive. @param {number} seconds */
  async #seek(seconds) {
    this.#wanted = seconds;
    if (this.#isSeeking) return;
    this.#isSeeking = true;
    while (this.#wanted !== undefined) {
      const line = `demoscrub ${this.#wanted}`;
      this.#wanted = undefined;
      await this.#run(line);
    }
    this.#isSeeking = false;
  }

  /** @param {Replay} replay */
  async show({ seconds, duration, speed, paused, marks }) {
    byId("replay").hidden = false;
    setText(byId("pause"), paused ? "Play" : "Pause");
    setText(byId("clock"), `${clock(seconds)} / ${clock(duration)}`);
    this.#scrub.max = String(duration);
    if (!this.#isHeld && !this.#isSeeking) this.#scrub.valueAsNumber = seconds;
    this.#showSpeed(String(speed));
    if (this.#marks.length < marks) this.#marks.push(...(await fetchMarks(this.#marks.length)));
    setText(byId("last-mark"), this.#marks.findLast((it) => it.seconds <= seconds)?.name ?? "");
    this.#layMarks(duration);
  }

  /** The console can set one that is not on the list. @param {string} speed */
  #showSpeed(speed) {
    if (this.#speed.dataset.shown === speed) return;
    if (![...this.#speed.options].some(({ value }) => value === speed))
      this.#speed.add(new Option(`${speed}×`, speed));
    this.#speed.value = this.#speed.dataset.shown = speed;
  }

  /** @param {number} duration */
  #layMarks(duration) {
    const layout = `${this.#marks.length} ${duration}`;
    if (layout === this.#layout) return;
    this.#layout = layout;
    const shareOf = (/** @type {Mark} */ mark) => mark.seconds / duration || 0;
    /** @type {Map<number, Mark[]>} */
    const slots = new Map();
    for (const mark of this.#marks) {
      const slot = Math.round(shareOf(mark) * SLOTS);
      if (!slots.get(slot)?.push(mark)) slots.set(slot, [mark]);
    }
    setChildren(byId("marks"), "button", [...slots.values()], (button, marks) => {
      const lines = marks.slice(0, NAMES_PER_SLOT).map((it) => `${clock(it.seconds)} ${it.name}`);
      button.title = lines.join("\n");
      button.tabIndex = -1;
      button.dataset.seconds = String(marks[0].seconds);
      button.style.left = `${shareOf(marks[0]) * 100}%`;
    });
    settle(byId("marks"));
  }
}
