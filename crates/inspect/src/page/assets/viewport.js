// The span of time that the chart and the lanes both show.

import { GUTTER } from "./ui.js";

const SHORTEST_SPAN = 0.01;
const RIGHT_MARGIN = 10;
const SOLID_MARKS_PER_SECOND = 8;
/** A press that moves fewer pixels is a click. */
const DRAG_PIXELS = 4;

export class Viewport {
  start = 0;
  end = 1;
  /** The canvases' width. */
  width = 0;
  #bounds = [0, 1];
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  get right() {
    return this.width - RIGHT_MARGIN;
  }

  /** @param {number} time */
  x(time) {
    return GUTTER + ((time - this.start) / (this.end - this.start)) * (this.right - GUTTER);
  }

  /** @param {number} x */
  time(x) {
    return this.start + ((x - GUTTER) / (this.right - GUTTER)) * (this.end - this.start);
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  setBounds(first, last) {
    this.#bounds = [first, Math.max(last, first + SHORTEST_SPAN)];
    this.fit();
  }

  fit() {
    this.show(this.#bounds[0], this.#bounds[1]);
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  show(start, end) {
    const [first, last] = this.#bounds;
    const span = Math.min(Math.max(end - start, SHORTEST_SPAN), last - first);
    this.start = Math.max(first, Math.min((start + end - span) / 2, last - span));
    this.end = this.start + span;
    this.#onChange();
  }

  /** @param {number} factor Below 1 zooms in, and `around` stays in its place. */
  zoom(factor, around = (this.start + this.end) / 2) {
    factor = Math.max(factor, SHORTEST_SPAN / (this.end - this.start));
    this.show(around + (this.start - around) * factor, around + (this.end - around) * factor);
  }

  /** @param {number} pixels */
  pan(pixels) {
    const seconds = this.time(pixels) - this.time(0);
    this.show(this.start + seconds, this.end + seconds);
  }

  /** Pans no further than it takes to have `time` in view. @param {number} time */
  reach(time) {
    const by = Math.min(0, time - this.start) + Math.max(0, time - this.end);
    if (by) this.show(this.start + by, this.end + by);
  }

  /** @param {HTMLElement} target Its + and - zoom, and its arrows pan with Shift. */
  followKeys(target) {
    target.addEventListener("keydown", (event) => {
      const factor = { "+": 1 / 2, "=": 1 / 2, "-": 2 }[event.key];
      const way = event.shiftKey && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!(factor || way) || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      if (factor) this.zoom(factor);
      else this.pan((Number(way) * (this.right - GUTTER)) / 4);
    });
  }

  /** @param {HTMLElement} canvas Its wheel zooms with Ctrl, as a pinch does, and pans sideways. */
  followWheel(canvas) {
    canvas.addEventListener(
      "wheel",
      (event) => {
        const isZoom = event.ctrlKey || event.metaKey;
        if (!isZoom && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
        event.preventDefault();
        const notch = Math.max(-50, Math.min(event.deltaY, 50));
        if (isZoom) this.zoom(Math.exp(notch / 120), this.time(event.offsetX));
        else this.pan(event.deltaX);
      },
      { passive: false },
    );
  }
}

/**
 * Tells a drag over `canvas` from a click.
 * @param {HTMLElement} canvas
 * @param {object} on
 * @param {(from: number, to: number, moved: number) => void} on.drag
 * @param {(from: number, to: number) => void} [on.drop]
 * @param {(event: PointerEvent) => void} [on.click]
 */
export function followPointer(canvas, on) {
  /** @type {{ from: number, last: number, isDrag: boolean }?} */
  let press = null;
  canvas.addEventListener("pointerdown", (event) => {
    press = { from: event.offsetX, last: event.offsetX, isDrag: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", ({ offsetX }) => {
    if (!press) return;
    press.isDrag ||= Math.abs(offsetX - press.from) >= DRAG_PIXELS;
    if (!press.isDrag) return;
    on.drag(press.from, offsetX, offsetX - press.last);
    press.last = offsetX;
  });
  canvas.addEventListener("pointerup", (event) => {
    if (press?.isDrag) on.drop?.(press.from, event.offsetX);
    else if (press) on.click?.(event);
  });
  canvas.addEventListener("lostpointercapture", () => (press = null));
}

/**
 * Round times in view, at least 80 pixels apart, each with its label.
 * @param {Viewport} viewport
 */
export function timeTicks({ start, end, width }) {
  const step = roundUp(((end - start) * 80) / Math.max(width - GUTTER, 80));
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  const first = Math.ceil(start / step);
  return Array.from({ length: Math.floor(end / step) - first + 1 }, (_, at) => {
    const time = (first + at) * step;
    return { time, label: `${time.toFixed(digits)} s` };
  });
}

/** @param {number} value Gives the next 1, 2 or 5 times a power of ten. */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((it) => it * power >= value) ?? 10);
}

/**
 * Calls `draw` once for each pixel in view that has a mark. Where a pixel is a long time, a lone mark is faint.
 * @param {CanvasRenderingContext2D} pen
 * @param {Viewport} viewport
 * @param {number[]} marks In milliseconds.
 * @param {(x: number) => void} draw
 */
export function drawMarks(pen, viewport, marks, draw) {
  const solid = SOLID_MARKS_PER_SECOND * (viewport.time(1) - viewport.time(0));
  let count = 0;
  marks.forEach((mark, at) => {
    const [x, next] = [mark, marks[at + 1]].map((it) => Math.round(viewport.x(it / 1000)));
    if (x < GUTTER || x > viewport.right) return;
    count += 1;
    if (x === next) return;
    pen.globalAlpha = Math.min(1, 0.2 + count / solid);
    draw(x);
    count = 0;
  });
  pen.globalAlpha = 1;
}
