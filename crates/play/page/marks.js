// A replay's marks, on the scrub bar. Their names are a stranger's text.

/** @import { Session } from "./session.js" */
/** @import { Mark } from "./types.js" */
import { timeText } from "./clock.js";
import { byId, element, setText } from "./dom.js";

/** Marks closer than the bar's length over this share a button. */
const SLOTS = 120;
const NAMES_PER_SLOT = 6;
/** A mark is played from this many seconds before it, to show how it came about. */
const RUN_UP = 2;
/** For this many seconds after a run-up starts, "previous" means the mark before. */
const GRACE = 1;

/** @param {Mark} mark */
const startOf = ({ seconds }) => Math.max(0, seconds - RUN_UP);

export class Marks {
  /** @type {Mark[]} */
  #all = [];
  /** The marks of each button. @type {Mark[][]} */
  #groups = [];
  #duration = 0;
  #session;
  #seek;

  /** @param {Session} session @param {(seconds: number) => void} seek */
  constructor(session, seek) {
    this.#session = session;
    this.#seek = seek;
  }

  /** @param {number} seconds */
  goToNext(seconds) {
    // A seek lands on a tick, which may be a little before the time that it asked for.
    const mark = this.#all.find((it) => startOf(it) > seconds + 0.1);
    if (mark) this.#seek(startOf(mark));
  }

  /** @param {number} seconds */
  goToPrevious(seconds) {
    const mark = this.#all.findLast((it) => startOf(it) < seconds - GRACE);
    this.#seek(mark ? startOf(mark) : 0);
  }

  /** @param {number} count @param {number} seconds @param {number} duration */
  show(count, seconds, duration) {
    if (count !== this.#all.length || duration !== this.#duration) {
      // A new connection hears of them all again.
      const kept = this.#all.slice(0, count);
      this.#all = kept.concat(JSON.parse(this.#session.player?.marks(kept.length) ?? "[]"));
      this.#duration = duration;
      this.#layOut();
    }
    const near = this.#all.findLast((it) => it.seconds <= seconds);
    setText("caption", near ? `${timeText(near.seconds)} ${near.name}` : "");
  }

  /** Buttons are reused, which keeps clicks and focus whole while the file grows. */
  #layOut() {
    const shareOf = (/** @type {Mark} */ mark) => mark.seconds / this.#duration || 0;
    /** @type {Mark[][]} */
    const slots = [];
    for (const mark of this.#all) (slots[Math.round(shareOf(mark) * SLOTS)] ??= []).push(mark);
    this.#groups = Object.values(slots);
    const bar = byId("marks");
    while (bar.childElementCount > this.#groups.length) bar.lastElementChild?.remove();
    this.#groups.forEach((marks, at) => {
      const button = /** @type {HTMLElement} */ (bar.children[at] ?? this.#addButton(at));
      const lines = marks
        .slice(0, NAMES_PER_SLOT)
        .map((it) => `${timeText(it.seconds)} ${it.name}`);
      if (marks.length > lines.length) lines.push(`and ${marks.length - lines.length} more`);
      button.ariaLabel = button.children[0].textContent = lines.join("\n");
      button.style.setProperty("--share", String(shareOf(marks[0])));
    });
  }

  /** @param {number} at */
  #addButton(at) {
    const button = byId("marks").appendChild(element("button", ""));
    // The buttons for the previous and the next mark are the keyboard's way.
    button.tabIndex = -1;
    button.append(element("span", ""));
    button.addEventListener("click", () => this.#seek(startOf(this.#groups[at][0])));
    return button;
  }
}
