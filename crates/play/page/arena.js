// The floor, the wall and the pillars. The pen measures in metres.

/** @import { Arena, Place } from "./types.js" */
/** @import { Pen } from "./pen.js" */
import { TAU, disc, glow, line, ring } from "./pen.js";

/** Metres across a floor tile. */
const TILE = 8;
/** How far a pillar's top leans away from the camera, as a share of its distance. */
const LEAN = 0.04;

/** A patch of hexagons that repeats, which is far quicker to draw than each of them. */
function makeFloor() {
  const [columns, rows, across, up] = [12, 8, 104, 120];
  const patch = new OffscreenCanvas(columns * across, rows * up);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (patch.getContext("2d"));
  pen.fillStyle = "#0a1020";
  pen.fillRect(0, 0, patch.width, patch.height);
  for (let column = 0; column <= columns; column++) {
    for (let row = -1; row <= rows; row++) {
      const [x, y, size] = [column * across, (row + (column % 2) / 2) * up, across / 1.5 - 1.6];
      const noise = Math.sin((column % columns) * 12.99 + ((row + rows) % rows) * 78.23) * 43758.5;
      pen.fillStyle = ["#101930", "#111b34", "#101930", "#14203e"][noise & 3];
      pen.beginPath();
      for (let angle = 0; angle < TAU; angle += TAU / 6) {
        pen.lineTo(x + size * Math.cos(angle), y + size * Math.sin(angle));
      }
      pen.fill();
    }
  }
  const pattern = /** @type {CanvasPattern} */ (pen.createPattern(patch, "repeat"));
  pattern.setTransform(new DOMMatrix().scale(TILE / up));
  return pattern;
}

const FLOOR = makeFloor();

/** @type {(pen: Pen, arena: Arena) => void} */
export function drawFloor(pen, { radius }) {
  disc(pen, [0, 0], radius, FLOOR);
  for (const marking of [12, 13]) ring(pen, [0, 0], marking, "#4cc9f024", 0.25);
  ring(pen, [0, 0], radius + 2, "#7c5cff22", 6);
  ring(pen, [0, 0], radius + 0.8, "#7c5cff55", 2);
  ring(pen, [0, 0], radius, "#b9a8ff", 0.4);
}

/** @type {(pen: Pen, arena: Arena, middle: Place) => void} */
export function drawPillars(pen, { pillars }, middle) {
  for (const { position: foot, radius } of pillars) {
    const top = /** @type {Place} */ (foot.map((at, axis) => at + (at - middle[axis]) * LEAN));
    glow(pen, foot, radius * 2.6, "#7c5cff", 0.55);
    ring(pen, foot, radius, "#7c5cffb0", 0.4);
    line(pen, foot, top, "#15173a", 2 * radius);
    const sheen = pen.createLinearGradient(top[0], top[1] + radius, top[0], top[1] - radius);
    sheen.addColorStop(0, "#2b3160");
    sheen.addColorStop(1, "#181c3c");
    disc(pen, top, radius, sheen);
    ring(pen, top, radius - 0.1, "#8f7bff90", 0.2);
    ring(pen, top, radius * 0.62, "#8f7bff30", 0.2);
  }
}
