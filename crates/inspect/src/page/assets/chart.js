// Bandwidth each way, stacked by class, with the lost packets and the time axis under it.

import { summary } from "./data.js";
import { isDecoded } from "./facts.js";
import { GUTTER, addTip, byId, colourOf, formatBytes, plural, prepareCanvas } from "./ui.js";
import { showTip, swatch, theme } from "./ui.js";
import { drawMarks, followPointer, roundUp, timeTicks } from "./viewport.js";

/** @import { Series, Timeline } from "./data.js" */
/** @import { Viewport } from "./viewport.js" */

const CHART_HEIGHT = 210;
const PLOTS = [
  { name: "to client", top: 8, height: 98 },
  { name: "to server", top: 130, height: 48 },
];
const AXIS_Y = 200;
const REST = "headers and the rest";
/** Buckets narrower than this many pixels are averaged. */
const BAR_PIXELS = 2;
/** The keyboard crosses the view in this many steps. */
const CURSOR_STEPS = 50;

export class Chart {
  /** @type {Timeline?} */
  #timeline = null;
  /** @type {[string, Series][]} The largest first. */
  #classes = [];
  /** @type {number[]?} */
  #brush = null;
  /** What the keyboard reads. @type {{ time: number, way: number }?} */
  #cursor = null;
  #viewport;

  /** @param {Viewport} viewport */
  constructor(viewport) {
    this.#viewport = viewport;
    const canvas = byId("chart");
    viewport.followWheel(canvas);
    followPointer(canvas, {
      drag: (from, to) => {
        this.#brush = [from, to];
        this.draw();
      },
      drop: (from, to) => {
        this.#brush = null;
        viewport.show(viewport.time(Math.min(from, to)), viewport.time(Math.max(from, to)));
      },
    });
    addTip(canvas, ({ offsetX, offsetY }) =>
      offsetX < GUTTER
        ? undefined
        : this.#describe(viewport.time(offsetX), Number(offsetY > PLOTS[1].top - 8)),
    );
    canvas.addEventListener("keydown", (event) => {
      if (!event.key.startsWith("Arrow") || event.shiftKey || event.altKey) return;
      event.preventDefault();
      this.#moveCursor(event.key);
    });
    canvas.addEventListener("blur", () => {
      this.#cursor = null;
      this.draw();
    });
  }

  /** @param {string} key */
  #moveCursor(key) {
    const viewport = this.#viewport;
    const inView = (/** @type {number} */ time) =>
      Math.max(viewport.start, Math.min(time, viewport.end));
    const { time, way } = this.#cursor ?? { time: viewport.start, way: 0 };
    const steps = { ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0;
    const wanted = inView(time) + (steps * (viewport.end - viewport.start)) / CURSOR_STEPS;
    viewport.reach(wanted);
    this.#cursor = { time: inView(wanted), way: { ArrowUp: 0, ArrowDown: 1 }[key] ?? way };
    this.draw();
  }

  /** @param {Timeline} timeline */
  show(timeline) {
    const rank = (/** @type {string} */ name) =>
      summary.classes.findIndex((it) => it.class === name);
    this.#timeline = timeline;
    this.#classes = Object.entries(timeline.bandwidth?.classes ?? {});
    this.#classes.sort(([a], [b]) => rank(a) - rank(b));
  }

  /** The buckets in one bar. */
  get #group() {
    const pixels = this.#viewport.x(summary.step) - this.#viewport.x(0);
    return Math.max(1, Math.ceil(BAR_PIXELS / pixels));
  }

  /**
   * The bytes a second of each class in one bar, and then of the rest.
   * @param {number} bar
   * @param {number} way
   */
  #rates(bar, way) {
    const group = this.#group;
    const rate = (/** @type {Series | undefined} */ series) => {
      let bits = 0;
      for (let at = bar * group; at < (bar + 1) * group; at++) {
        bits += series?.bits[at - series.first]?.[way] ?? 0;
      }
      return bits / 8 / (group * summary.step);
    };
    const rates = this.#classes.map(([, series]) => rate(series));
    const rest = rates.reduce((left, it) => left - it, rate(this.#timeline?.bandwidth?.all));
    return [...rates, Math.max(0, rest)];
  }

  get #colours() {
    return [...this.#classes.map(([name]) => colourOf(name)), theme("overhead")];
  }

  draw() {
    const viewport = this.#viewport;
    const pen = prepareCanvas(byId("chart"), viewport.width, CHART_HEIGHT);
    PLOTS.forEach((_, way) => this.#drawPlot(pen, way));
    [pen.fillStyle, pen.textAlign] = [theme("dim"), "center"];
    for (const { time, label } of timeTicks(viewport)) {
      const x = Math.round(viewport.x(time));
      if (x + pen.measureText(label).width / 2 < viewport.width) pen.fillText(label, x, AXIS_Y);
      pen.fillRect(x, CHART_HEIGHT - 3, 1, 3);
    }
    if (this.#cursor && this.#cursor.time >= viewport.start && this.#cursor.time <= viewport.end) {
      const [{ time, way }, { left, top }] = [this.#cursor, byId("chart").getBoundingClientRect()];
      pen.fillStyle = theme("text");
      pen.fillRect(viewport.x(time), PLOTS[way].top, 1, PLOTS[way].height);
      showTip(this.#describe(time, way), left + viewport.x(time), top + PLOTS[way].top);
    }
    if (this.#brush) {
      const [from, to] = this.#brush;
      [pen.fillStyle, pen.globalAlpha] = [theme("accent"), 0.2];
      pen.fillRect(from, 0, to - from, CHART_HEIGHT);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} way
   */
  #drawPlot(pen, way) {
    const [viewport, { name, top, height }, colours] = [this.#viewport, PLOTS[way], this.#colours];
    const [seconds, bottom] = [this.#group * summary.step, top + height];
    const first = Math.floor(viewport.start / seconds);
    const length = Math.floor(viewport.end / seconds) - first + 1;
    const bars = Array.from({ length }, (_, at) => this.#rates(first + at, way));
    const peak = Math.max(100, ...bars.map((rates) => rates.reduce((a, b) => a + b)));
    const unit = roundUp(peak / 5);
    const ceiling = unit * Math.ceil(peak / unit);

    pen.fillStyle = theme("line");
    for (const y of [top, bottom]) pen.fillRect(GUTTER, y, viewport.right - GUTTER, 1);
    const edge = (/** @type {number} */ bar) =>
      Math.round(Math.max(GUTTER, Math.min(viewport.x(bar * seconds), viewport.right)));
    bars.forEach((rates, at) => {
      const [left, right] = [edge(first + at), edge(first + at + 1)];
      let y = bottom;
      rates.forEach((rate, layer) => {
        const thickness = (rate / ceiling) * height;
        pen.fillStyle = colours[layer];
        pen.fillRect(left, (y -= thickness), right - left - Number(right - left > 6), thickness);
      });
    });

    pen.fillStyle = theme("lost");
    const lost = (way ? this.#timeline?.lostUp : this.#timeline?.lostDown) ?? [];
    drawMarks(pen, viewport, lost, (x) => pen.fillRect(x, bottom + 3, 1, 6));
    for (const [span] of this.#timeline?.gaps[way] ?? []) {
      const [left, right] = span.map((ms) => viewport.x(ms / 1000));
      if (right < GUTTER || left > viewport.right) continue;
      const from = Math.round(Math.max(left, GUTTER));
      pen.fillRect(
        from,
        bottom + 5,
        Math.max(1, Math.round(Math.min(right, viewport.right)) - from),
        3,
      );
    }
    [pen.fillStyle, pen.textAlign] = [theme("dim"), "right"];
    pen.fillText(`${formatBytes(ceiling)}/s`, GUTTER - 6, top + 1);
    pen.fillStyle = theme("text");
    pen.fillText(name, GUTTER - 6, bottom - 6);
  }

  /** @param {number} time @param {number} way */
  #describe(time, way) {
    const gaps =
      this.#timeline?.gaps[way].filter(([[a, b]]) => a <= 1000 * time && 1000 * time <= b) ?? [];
    const losses = gaps.map(([span, count]) => {
      const [after, before] = span.map((ms) => (ms / 1000).toFixed(2));
      return [`${plural(count, "packet")} lost between ${after} and ${before} s`];
    });
    const rates = this.#rates(Math.floor(time / (this.#group * summary.step)), way);
    const [names, colours] = [
      [
        ...this.#classes.map(([name]) => name),
        this.#timeline && isDecoded(this.#timeline.connection) ? REST : "not decoded",
      ],
      this.#colours,
    ];
    const total = formatBytes(rates.reduce((a, b) => a + b));
    const lines = rates.map((rate, at) => [
      swatch(colours[at]),
      `${names[at]}: ${formatBytes(rate)}/s`,
    ]);
    return [
      [`${total}/s ${PLOTS[way].name} at ${time.toFixed(2)} s`],
      ...lines.filter((_, at) => rates[at] > 0),
      ...losses,
    ];
  }
}
