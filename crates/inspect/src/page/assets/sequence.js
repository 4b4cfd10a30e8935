// The client-server sequence diagram of one life. Only the rows in view are in the document.

import { LIST_STEPS, addTip, byId, element } from "./ui.js";
import { formatBits, formatCount, formatSpan, plural } from "./ui.js";

/** @import { Life, Row, Timeline } from "./data.js" */

const ROW_HEIGHT = 36;

export class Sequence {
  /** @type {Row[]} */
  #rows = [];
  /** The index of the row whose whole text is shown. */
  #chosen = -1;
  #scroller = byId("rows");

  constructor() {
    this.#scroller.addEventListener("scroll", () => this.draw());
    const indexAt = (/** @type {MouseEvent} */ { clientY }) =>
      Math.floor((clientY - byId("rows-extent").getBoundingClientRect().top) / ROW_HEIGHT);
    addTip(this.#scroller, (event) => {
      const row = event.type !== "click" && this.#rows[indexAt(event)];
      return row ? linesOf(row).map((line) => [line]) : undefined;
    });
    this.#scroller.addEventListener("click", (event) => this.#choose(indexAt(event)));
    this.#scroller.addEventListener("keydown", (event) => {
      const step = LIST_STEPS[event.key];
      if (!step) return;
      event.preventDefault();
      const first = Math.ceil(this.#scroller.scrollTop / ROW_HEIGHT);
      const from = this.#chosen < 0 ? first - Math.sign(step) : this.#chosen;
      this.#choose(Math.max(0, Math.min(from + step, this.#rows.length - 1)));
    });
  }

  /** @param {number} index */
  #choose(index) {
    const row = this.#rows[index];
    this.#chosen = row ? index : -1;
    byId("message").replaceChildren(
      ...(row ? linesOf(row) : []).map((line) => element("div", "", line)),
    );
    if (row) {
      const [top, { scrollTop, clientHeight }] = [index * ROW_HEIGHT, this.#scroller];
      this.#scroller.scrollTop = Math.min(
        top,
        Math.max(scrollTop, top + ROW_HEIGHT - clientHeight),
      );
    }
    this.draw();
  }

  /**
   * The control channel's diagram, and that of no channel, have the handshake too.
   * @param {Timeline} timeline
   * @param {Life?} life
   * @param {number} time Where to scroll to.
   */
  show(timeline, life, time = 0) {
    const own = life?.rows ?? [];
    this.#rows = life?.channel ? own : [...timeline.rows, ...own].sort((a, b) => a[0] - b[0]);
    const facts = life ? describeLife(life) : [];
    if (life && own.some((row) => row[7])) {
      const filter = life.actor === null ? `--channel ${life.channel}` : `--actor ${life.actor}`;
      facts.push(`A run shows its first message. ${filter} shows more.`);
    }
    byId("life-title").textContent = life ? `#${life.channel} ${life.title}` : "Handshake";
    byId("life-facts").replaceChildren(...facts.map((line) => element("div", "", line)));
    byId("zoom-life").hidden = !life;
    byId("rows-extent").style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    const at = this.#rows.findLastIndex((row) => row[0] <= time);
    this.#scroller.scrollTop = at * ROW_HEIGHT - this.#scroller.clientHeight / 2;
    this.#choose(-1);
  }

  draw() {
    const { scrollTop, clientHeight } = this.#scroller;
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    const shown = this.#rows.slice(first, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT));
    byId("rows-extent").replaceChildren(...shown.map((row, at) => rowElement(row, first + at)));
    byId("rows-extent").children[this.#chosen - first]?.classList.add("chosen");
  }
}

/**
 * @param {Row} row
 * @param {number} index
 */
function rowElement(row, index) {
  const [time, kind, isUp, , , lost, text, count = 1] = row;
  const shape = count > 1 ? "run" : lost ? "lost" : "";
  const name = count > 1 ? `${formatCount(count)}\u00d7 ${kind}` : kind;
  const item = element(
    "li",
    `row ${kind} ${isUp ? "up" : "down"} ${shape}`,
    element("time", "", time.toFixed(3)),
    element("div", "label", element("b", "", name), text),
    element("div", "arrow"),
    element("small", "", describeRow(row)),
  );
  item.style.top = `${index * ROW_HEIGHT}px`;
  return item;
}

/** @param {Row} row */
const linesOf = (row) => [`${row[1]} at ${row[0].toFixed(3)} s`, row[6], describeRow(row)];

/** @param {Row} row */
function describeRow([time, , , packet, bits, lost, , count = 1, end = time]) {
  const facts =
    count > 1
      ? [`over ${formatSpan(end - time)}`, lost && `${formatCount(lost)} lost`]
      : [packet !== null && `packet ${packet}`, lost && "lost"];
  return [...facts, bits && formatBits(bits)].filter(Boolean).join(" \u00b7 ");
}

/** @param {Life} life Gives a line about its stages, and one about its traffic. */
export function describeLife(life) {
  const { first, opened, acknowledged, closed, pooled } = life;
  const opening =
    acknowledged === null
      ? "open not acknowledged"
      : `opened in ${formatSpan(acknowledged - first)}`;
  const stages = [
    opened === null ? "no open in the capture" : opening,
    closed === null
      ? "no close in the capture"
      : `${life.reason} after ${formatSpan(closed - first)}`,
    closed !== null &&
      (pooled === null ? "not pooled" : `pooled in ${formatSpan(pooled - closed)}`),
  ];
  const traffic = [
    formatBits(life.bits),
    life.updates && plural(life.updates, "update"),
    life.calls && plural(life.calls, "call"),
    // A capture at the receiver cannot tell what a lost packet carried, so none is no news.
    life.lost && `${formatCount(life.lost)} lost`,
    life.resent && `${formatCount(life.resent)} resent`,
  ];
  return [stages, traffic].map((facts) => facts.filter(Boolean).join(" \u00b7 "));
}
