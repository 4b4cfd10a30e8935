// Elements, colours, and numbers for people.

import { summary } from "./data.js";

/** The pixels left of the plots, for their labels. */
export const GUTTER = 64;

/** How far each key moves in a list. @type {Record<string, number | undefined>} */
export const LIST_STEPS = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -10,
  PageDown: 10,
  Home: -Infinity,
  End: Infinity,
};

const CLASS_COLOURS = ["#4c8fd6", "#3aa68d", "#9a7be0", "#7fa943", "#35a9c7", "#c56fb5", "#6674d9"];
const rootStyle = getComputedStyle(document.documentElement);
const classColours = new Map(summary.classes.map((it, rank) => [it.class, CLASS_COLOURS[rank]]));

/** @param {string} name A variable of the style sheet. */
export const theme = (name) => rootStyle.getPropertyValue(`--${name}`);

/** @param {string?} className The largest classes each have a colour. */
export const colourOf = (className) => classColours.get(className ?? "") ?? theme("neutral");

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} colour */
export function swatch(colour) {
  const square = element("i");
  square.style.background = colour;
  return square;
}

/** @param {number} count */
export const formatCount = (count) => count.toLocaleString("en");

/**
 * @param {number} count
 * @param {string} noun
 */
export const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function formatBytes(bytes) {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(bytes / 0.9995) / 3)));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB"][power]}`;
}

/** @param {number} bits */
export const formatBits = (bits) => (bits < 8000 ? plural(bits, "bit") : formatBytes(bits / 8));

/** @param {number} seconds */
export function formatSpan(seconds) {
  if (seconds < 1) return `${Number((1000 * seconds).toPrecision(3))} ms`;
  if (seconds < 120) return `${Number(seconds.toPrecision(3))} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

/**
 * Sizes a canvas in CSS pixels, and gives its cleared context.
 * @param {HTMLElement} target
 * @param {number} width
 * @param {number} height
 */
export function prepareCanvas(target, width, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (target);
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  [pen.font, pen.textBaseline] = [`11px ${theme("sans")}`, "middle"];
  return pen;
}

/**
 * Shows lines of text beside a place in the window, or no tip if there are none.
 * @param {(Node | string)[][] | undefined} lines
 */
export function showTip(lines, x = 0, y = 0) {
  const tip = byId("tip");
  tip.hidden = !lines;
  if (!lines) return;
  tip.replaceChildren(...lines.map((line) => element("div", "", ...line)));
  const left = Math.max(4, Math.min(x + 14, innerWidth - tip.offsetWidth - 24));
  const isLow = y + tip.offsetHeight + 24 > innerHeight;
  const top = Math.max(4, y + (isLow ? -tip.offsetHeight - 10 : 16));
  Object.assign(tip.style, { left: `${left}px`, top: `${top}px` });
}

/**
 * Shows the lines that `describe` gives for the pointer's place over `target`, or a tap's.
 * @param {HTMLElement} target
 * @param {(event: MouseEvent) => (Node | string)[][] | undefined} describe
 */
export function addTip(target, describe) {
  const follow = (/** @type {MouseEvent} */ event) =>
    showTip(event.buttons ? undefined : describe(event), event.clientX, event.clientY);
  target.addEventListener("pointermove", follow);
  target.addEventListener("click", follow);
  target.addEventListener("pointerleave", () => showTip(undefined));
}

for (const type of ["pointerdown", "focusout", "scroll"])
  addEventListener(type, () => showTip(undefined));
