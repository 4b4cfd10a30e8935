// A lane for each channel index, with the lives that it has had. Only those in view are drawn.

import { describeLife } from "./sequence.js";
import { GUTTER, LIST_STEPS, addTip, byId, colourOf, prepareCanvas, theme } from "./ui.js";
import { drawMarks, followPointer, timeTicks } from "./viewport.js";

/** @import { Lane, Life } from "./data.js" */
/** @import { Viewport } from "./viewport.js" */

const LANE_HEIGHT = 22;
const BAR_HEIGHT = 14;
const BAR_TOP = (LANE_HEIGHT - BAR_HEIGHT) / 2;
/** How far from a life the pointer may be, and still mean it. */
const REACH_PIXELS = 6;

export class Lanes {
  /** @type {Lane[]} */
  lanes = [];
  /** @type {Life?} */
  chosen = null;
  #scroller = byId("lanes");
  #viewport;

  /**
   * @param {Viewport} viewport
   * @param {(life: Life, time?: number) => void} choose
   */
  constructor(viewport, choose) {
    this.#viewport = viewport;
    const canvas = byId("lanes-canvas");
    viewport.followWheel(canvas);
    followPointer(canvas, {
      drag: (_from, _to, moved) => viewport.pan(-moved),
      click: (event) => {
        const life = this.#lifeAt(event);
        if (life) choose(life, viewport.time(event.offsetX));
      },
    });
    addTip(canvas, (event) => {
      const life = this.#lifeAt(event);
      return life && [[life.title], ...describeLife(life).map((line) => [line])];
    });
    this.#scroller.addEventListener("scroll", () => this.draw());
    this.#scroller.addEventListener("keydown", (event) => {
      const life = !event.shiftKey && this.#neighbour(event.key);
      if (!life) return;
      event.preventDefault();
      choose(life);
      viewport.reach(Math.max(life.first, Math.min(viewport.start, life.end)));
    });
  }

  /** @param {Lane[]} lanes */
  show(lanes) {
    this.lanes = lanes;
    this.#scroller.scrollTop = 0;
    byId("lanes-extent").style.height = `${lanes.length * LANE_HEIGHT}px`;
  }

  /** @param {Life} life Marks it, and scrolls its lane into view. */
  reveal(life) {
    this.chosen = life;
    const top = this.lanes.findIndex((lane) => lane.channel === life.channel) * LANE_HEIGHT;
    const { scrollTop, clientHeight } = this.#scroller;
    this.#scroller.scrollTop = Math.min(top, Math.max(scrollTop, top + LANE_HEIGHT - clientHeight));
  }

  /** @param {MouseEvent} event */
  #lifeAt({ offsetX, offsetY }) {
    const lane = this.lanes[Math.floor((offsetY + this.#scroller.scrollTop) / LANE_HEIGHT)];
    const time = this.#viewport.time(Math.max(offsetX, GUTTER));
    const life = lane && nearestLife(lane, time);
    const reach = this.#viewport.time(REACH_PIXELS) - this.#viewport.time(0);
    return life && (offsetX < GUTTER || distanceTo(life, time) <= reach) ? life : undefined;
  }

  /** @param {string} key */
  #neighbour(key) {
    const chosen = this.chosen;
    if (!chosen) return undefined;
    const row = this.lanes.findIndex((lane) => lane.channel === chosen.channel);
    const down = LIST_STEPS[key];
    const right = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const lane = down && this.lanes[Math.max(0, Math.min(row + down, this.lanes.length - 1))];
    if (lane) return nearestLife(lane, chosen.first);
    const lives = this.lanes[row]?.lives ?? [];
    return right ? lives[lives.indexOf(chosen) + right] : undefined;
  }

  draw() {
    const [viewport, { scrollTop, clientHeight }] = [this.#viewport, this.#scroller];
    const pen = prepareCanvas(byId("lanes-canvas"), viewport.width, clientHeight);
    pen.fillStyle = theme("raised");
    for (const { time } of timeTicks(viewport)) {
      pen.fillRect(Math.round(viewport.x(time)), 0, 1, clientHeight);
    }
    const first = Math.floor(scrollTop / LANE_HEIGHT);
    const shown = this.lanes.slice(first, Math.ceil((scrollTop + clientHeight) / LANE_HEIGHT));
    pen.translate(0, first * LANE_HEIGHT - scrollTop);
    const inks = Object.fromEntries(INKS.map((name) => [name, theme(name)]));
    for (const lane of shown) {
      this.#drawLane(pen, lane, inks);
      pen.translate(0, LANE_HEIGHT);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Lane} lane
   * @param {Record<string, string>} inks
   */
  #drawLane(pen, { channel, lives }, inks) {
    const viewport = this.#viewport;
    const isChosen = this.chosen?.channel === channel;
    if (isChosen) {
      pen.fillStyle = inks.raised;
      pen.fillRect(0, 0, viewport.width, LANE_HEIGHT);
    }
    [pen.fillStyle, pen.textAlign] = [isChosen ? inks.text : inks.dim, "right"];
    pen.fillText(`#${channel}`, GUTTER - 8, LANE_HEIGHT / 2);

    const pooled = lives.find((life) => life.pooled !== null)?.end ?? Infinity;
    pen.fillStyle = inks.neutral;
    for (let x = clampedX(viewport, pooled); x < viewport.right; x += 6) {
      pen.fillRect(x, LANE_HEIGHT / 2, 3, 1);
    }
    let drawnTo = -1;
    for (const life of lives) {
      const isInView = life.end >= viewport.start && life.first <= viewport.end;
      // Of the lives that share a pixel, one will do.
      if (!isInView || (clampedX(viewport, life.end) <= drawnTo && life !== this.chosen)) continue;
      drawnTo = clampedX(viewport, life.end);
      drawLife(pen, viewport, life, inks);
    }
    if (this.chosen && isChosen && lives.includes(this.chosen)) {
      const [left, right] = [this.chosen.first, this.chosen.end].map((it) =>
        clampedX(viewport, it),
      );
      pen.strokeStyle = inks.text;
      pen.strokeRect(left - 1.5, BAR_TOP - 1.5, Math.max(right - left, 1) + 3, BAR_HEIGHT + 3);
    }
  }
}

const INKS = ["text", "dim", "raised", "neutral", "opening", "closing", "lost", "resent"];

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Viewport} viewport
 * @param {Life} life
 * @param {Record<string, string>} inks
 */
function drawLife(pen, viewport, life, inks) {
  const closes = life.closed ?? life.end;
  const opens = life.opened === null ? life.first : Math.min(life.acknowledged ?? closes, closes);
  const [a, b, c, d] = [life.first, opens, closes, life.end].map((it) => clampedX(viewport, it));
  pen.fillStyle = colourOf(life.className);
  pen.fillRect(a, BAR_TOP, Math.max(d - a, 1), BAR_HEIGHT);
  // Dimmed, so that its title and marks stand out.
  pen.fillStyle = "#0d111759";
  pen.fillRect(a, BAR_TOP, d - a, BAR_HEIGHT);
  // A stage that is shorter than a pixel still gets one, if the life has room.
  const least = Number(d - a > 4);
  pen.fillStyle = inks.opening;
  if (opens > Math.max(life.first, viewport.start))
    pen.fillRect(a, BAR_TOP, Math.max(b - a, least), BAR_HEIGHT);
  pen.fillStyle = inks.closing;
  if (closes < Math.min(life.end, viewport.end))
    pen.fillRect(d, BAR_TOP, -Math.max(d - c, least), BAR_HEIGHT);

  if (c - b > 40 && pen.measureText(life.title).width < c - b - 10) {
    [pen.fillStyle, pen.textAlign] = ["#fff", "left"];
    pen.fillText(life.title, b + 5, LANE_HEIGHT / 2);
  }
  pen.fillStyle = inks.lost;
  for (const marks of [life.lostDown, life.lostUp]) {
    drawMarks(pen, viewport, marks, (x) => pen.fillRect(x, BAR_TOP + BAR_HEIGHT - 2, 1.5, 5));
  }
  pen.fillStyle = inks.resent;
  drawMarks(pen, viewport, life.resentAt, (x) => {
    pen.beginPath();
    pen.arc(x, BAR_TOP, 2.5, 0, 2 * Math.PI);
    pen.fill();
  });
}

/**
 * @param {Viewport} viewport
 * @param {number} time
 */
const clampedX = (viewport, time) =>
  Math.round(Math.max(GUTTER, Math.min(viewport.x(time), viewport.right)));

/**
 * @param {Life} life
 * @param {number} time
 */
const distanceTo = (life, time) => Math.max(0, life.first - time, time - life.end);

/**
 * @param {Lane} lane
 * @param {number} time
 */
const nearestLife = (lane, time) =>
  lane.lives.reduce((best, life) =>
    distanceTo(life, time) < distanceTo(best, time) ? life : best,
  );
