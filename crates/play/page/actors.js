// Figures, cars, balls, rockets, pickups and crates. The pen measures in metres.

/** @import { Arena, Figure, Frame, Place, Prop } from "./types.js" */
/** @import { Pen } from "./pen.js" */
import {
  ABSENT,
  FIRE,
  PICKUP_COLOURS,
  TAU,
  absentIn,
  colourOf,
  disc,
  glow,
  line,
  ring,
} from "./pen.js";

/** In body radii, facing along x. */
const HULL = new Path2D("M1.25 0 L-.75 .92 L-.38 0 L-.75 -.92Z");
const SHADED_SIDE = new Path2D("M1.25 0 L-.38 0 L-.75 -.92Z");
/** In car radii, likewise. */
const CHASSIS = new Path2D(
  "M1.05 .3 L.75 .56 L-.9 .56 L-1 .4 L-1 -.4 L-.9 -.56 L.75 -.56 L1.05 -.3Z",
);
const CAR_COLOUR = "#93c5fd";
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

/** An empty hull. @type {(pen: Pen, figure: Figure, radius: number) => void} */
function drawAbsent(pen, { position, yaw }, radius) {
  placed(pen, position, yaw, radius, () => {
    [pen.strokeStyle, pen.lineWidth] = [ABSENT, 0.14];
    pen.stroke(HULL);
  });
}

/** @type {(pen: Pen, car: Prop, radius: number) => void} */
function drawCar(pen, { position, heading }, radius) {
  placed(pen, position, heading, radius, () => {
    glow(pen, [1.7, 0], 1.5, "#fff7d6", 0.22);
    for (const side of [-1, 1]) {
      for (const axle of [-0.58, 0.52])
        line(pen, [axle - 0.14, side * 0.62], [axle + 0.14, side * 0.62], "#64748b", 0.17);
    }
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = ["#16203a", CAR_COLOUR, 0.06];
    pen.fill(CHASSIS);
    pen.stroke(CHASSIS);
    for (const seat of [0.31, -0.44]) ring(pen, [seat, 0], 0.27, `${CAR_COLOUR}55`, 0.04);
    for (const side of [-1, 1]) disc(pen, [0.95, side * 0.28], 0.07, "#fff7d6");
  });
}

/** @type {(pen: Pen, ball: Prop, radius: number) => void} */
function drawBall(pen, { position }, radius) {
  glow(pen, position, radius * 3.5, "#e2e8f0", 0.3);
  // Its pattern turns with the way that it has come.
  placed(pen, position, (position[0] + position[1]) / radius, radius, () => {
    disc(pen, [0, 0], 1, "#f1f5f9");
    disc(pen, [0, 0], 0.3, "#334155");
    for (let spot = 0; spot < 5; spot++) {
      pen.rotate(TAU / 5);
      disc(pen, [0.74, 0], 0.19, "#334155");
    }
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
export function drawActors(pen, frame, { bodyRadius, carRadius, ballRadius }, seconds) {
  for (const { position } of frame.crates) {
    placed(pen, position, 0, 1.3, () => {
      pen.fillStyle = "#3b2f22";
      pen.fillRect(-1, -1, 2, 2);
      line(pen, [-1, -1], [1, 1], "#c8955a", 0.16);
      pen.strokeRect(-1, -1, 2, 2);
    });
  }
  for (const pickup of frame.pickups) drawPickup(pen, pickup, seconds);
  for (const car of frame.cars) drawCar(pen, car, carRadius);
  for (const ball of frame.balls) drawBall(pen, ball, ballRadius);
  const absent = absentIn(frame);
  for (const figure of frame.figures)
    (absent.has(figure.id) ? drawAbsent : drawFigure)(pen, figure, bodyRadius);
  for (const { position, heading } of frame.rockets) {
    glow(pen, position, 6, FIRE, 0.8);
    placed(pen, position, heading, 1, () => {
      line(pen, [-2.4, 0], [0, 0], `${FIRE}a0`, 0.5);
      line(pen, [-0.7, 0], [0.5, 0], "#fff4e0", 0.65);
    });
  }
}
