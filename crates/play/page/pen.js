// What all drawing shares.

/** @import { Frame, Place } from "./types.js" */
/** @typedef {CanvasRenderingContext2D} Pen */
import { byId } from "./dom.js";

export const TAU = 2 * Math.PI;
export const MINE = "#4cc9f0";
export const HOSTILE = "#ff5c7a";
export const ABSENT = "#7c879f";
export const FIRE = "#ff9f43";
export const PICKUP_COLOURS = { point: "#fcd34d", health: "#4ade80" };
const RIVALS = [
  "#ff5c7a",
  "#c084fc",
  "#fb923c",
  "#a3e635",
  "#f9a8d4",
  "#818cf8",
  "#5eead4",
  "#e879f9",
  "#e2e8f0",
  "#ef4444",
];

/** @type {(a: Place, b: Place) => number} */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** Colours are dealt in turn, so that a match's players differ. @type {Map<number, string>} */
const dealt = new Map();

/** @param {{id: number, isMe: boolean}} character */
export function colourOf({ id, isMe }) {
  if (isMe) return MINE;
  const colour = dealt.get(id) ?? RIVALS[dealt.size % RIVALS.length];
  dealt.set(id, colour);
  return colour;
}

/** The characters whose players the server is waiting for. @param {Frame} frame */
export const absentIn = ({ scores }) =>
  new Set(scores.filter((it) => !it.isConnected).map((it) => it.id));

/**
 * A canvas's pen, measuring in the page's pixels.
 * @param {string} id
 */
export function penOf(id) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId(id));
  const { clientWidth: width, clientHeight: height } = canvas;
  const density = Math.min(devicePixelRatio, 2);
  const [across, down] = [Math.round(width * density), Math.round(height * density)];
  if (canvas.width !== across || canvas.height !== down)
    [canvas.width, canvas.height] = [across, down];
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(density, density);
  return { pen, width, height };
}

/** @type {(pen: Pen, place: Place, radius: number, colour: Pen["fillStyle"]) => void} */
export function disc(pen, [x, y], radius, colour) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, TAU);
  pen.fillStyle = colour;
  pen.fill();
}

/** @type {(pen: Pen, place: Place, radius: number, colour: string, width: number, share?: number) => void} */
export function ring(pen, [x, y], radius, colour, width, share = 1) {
  pen.beginPath();
  pen.arc(x, y, radius, TAU / 4, TAU / 4 + TAU * share);
  [pen.strokeStyle, pen.lineWidth] = [colour, width];
  pen.stroke();
}

/** @type {(pen: Pen, from: Place, to: Place, colour: string, width: number) => void} */
export function line(pen, from, to, colour, width) {
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  [pen.strokeStyle, pen.lineWidth, pen.lineCap] = [colour, width, "round"];
  pen.stroke();
}

/** One soft spot for each colour, since blurring in every frame is slow. @type {Map<string, OffscreenCanvas>} */
const spots = new Map();

/** @param {string} colour as #rrggbb */
function spotOf(colour) {
  const spot = new OffscreenCanvas(128, 128);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (spot.getContext("2d"));
  const fade = pen.createRadialGradient(64, 64, 0, 64, 64, 64);
  ["ff", "80", "38", "14", "05", "00"].forEach((alpha, at) =>
    fade.addColorStop(at / 5, colour + alpha),
  );
  pen.fillStyle = fade;
  pen.fillRect(0, 0, 128, 128);
  spots.set(colour, spot);
  return spot;
}

/** Adds light. @type {(pen: Pen, place: Place, radius: number, colour: string, strength: number) => void} */
export function glow(pen, [x, y], radius, colour, strength) {
  pen.save();
  pen.globalCompositeOperation = "lighter";
  pen.globalAlpha *= strength;
  pen.drawImage(
    spots.get(colour) ?? spotOf(colour),
    x - radius,
    y - radius,
    2 * radius,
    2 * radius,
  );
  pen.restore();
}
