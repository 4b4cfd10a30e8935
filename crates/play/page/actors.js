// Figures, rockets, pickups and crates. The pen measures in metres.

/** @import { Arena, Figure, Frame, Place } from "./types.js" */
/** @import { Pen } from "./pen.js" */
import { FIRE, PICKUP_COLOURS, colourOf, disc, glow, line, ring } from "./pen.js";

/** In body radii, facing along x. */
const HULL = new Path2D("M1.25 0 L-.75 .92 L-.38 0 L-.75 -.92Z");
const SHADED_SIDE = new Path2D("M1.25 0 L-.38 0 L-.75 -.92Z");
const GEM = new Path2D("M0 1.15 L.8 0 L0 -1.15 L-.8 0Z");
const FACET = new Path2D("M0 1.15 L.8 0 L0 0Z M0 0 L0 -1.15 L-.8 0Z");

/** @type {(pen: Pen, place: Place, angle: number, scale: number, draw: () => void) => void} */
function placed(pen, place, angle, scale, draw) {
  pen.save();
  pen.translate(...place);
  pen.rotate(angle);
  pen.scale(scale, scale);
  draw();
  pen.restore();
}

/** @type {(pen: Pen, figure: Figure, radius: number) => void} */
function drawFigure(pen, figure, radius) {
  const { position, yaw, health, respawnIn, isMe } = figure;
  const colour = colourOf(figure);
  if (respawnIn) return ring(pen, position, radius, `${colour}55`, 0.2);
  glow(pen, position, radius * (isMe ? 9 : 5.5), colour, 0.5);
  ring(pen, position, radius * 1.55, "#ffffff1c", 0.26);
  ring(pen, position, radius * 1.55, colour, 0.26, Math.min(health, 1));
  placed(pen, position, yaw, radius, () => {
    if (isMe) {
      pen.setLineDash([0.15, 0.8]);
      line(pen, [2.4, 0], [11, 0], `${colour}70`, 0.1);
    }
    pen.fillStyle = colour;
    pen.fill(HULL);
    pen.fillStyle = "#0004";
    pen.fill(SHADED_SIDE);
    disc(pen, [0.15, 0], 0.2, "#fff");
  });
}

/** @type {(pen: Pen, pickup: Frame["pickups"][0], seconds: number) => void} */
function drawPickup(pen, { id, position, kind }, seconds) {
  const [colour, sway] = [PICKUP_COLOURS[kind], Math.sin(seconds * 3 + id)];
  glow(pen, position, 5 + sway / 2, colour, 0.5);
  placed(pen, position, kind === "point" ? sway / 4 : 0, 1 + sway / 12, () => {
    if (kind === "point") {
      pen.fillStyle = colour;
      pen.fill(GEM);
      pen.fillStyle = "#fff8";
      pen.fill(FACET);
    } else {
      ring(pen, [0, 0], 1.25, colour, 0.16);
      line(pen, [-0.55, 0], [0.55, 0], colour, 0.42);
      line(pen, [0, -0.55], [0, 0.55], colour, 0.42);
    }
  });
}

/** @type {(pen: Pen, frame: Frame, arena: Arena, seconds: number) => void} */
export function drawActors(pen, frame, { bodyRadius }, seconds) {
  for (const { position } of frame.crates) {
    placed(pen, position, 0, 1.3, () => {
      pen.fillStyle = "#3b2f22";
      pen.fillRect(-1, -1, 2, 2);
      line(pen, [-1, -1], [1, 1], "#c8955a", 0.16);
      pen.strokeRect(-1, -1, 2, 2);
    });
  }
  for (const pickup of frame.pickups) drawPickup(pen, pickup, seconds);
  for (const figure of frame.figures) drawFigure(pen, figure, bodyRadius);
  for (const { position, heading } of frame.rockets) {
    glow(pen, position, 6, FIRE, 0.8);
    placed(pen, position, heading, 1, () => {
      line(pen, [-2.4, 0], [0, 0], `${FIRE}a0`, 0.5);
      line(pen, [-0.7, 0], [0.5, 0], "#fff4e0", 0.65);
    });
  }
}
