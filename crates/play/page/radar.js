// The whole arena in small, with the circle inside which the server tells this client of actors.

/** @import { Arena, Frame, Place } from "./types.js" */
import { ABSENT, MINE, PICKUP_COLOURS, absentIn, colourOf, disc, penOf, ring } from "./pen.js";

/** @type {(arena: Arena, frame: Frame, viewpoint: Place) => void} */
export function drawRadar({ radius, cullDistance, pillars }, frame, viewpoint) {
  const { pen, width } = penOf("radar");
  if (!width) return;
  const [{ figures, pickups }, absent] = [frame, absentIn(frame)];
  const pixel = (2 * radius) / width;
  pen.translate(width / 2, width / 2);
  pen.scale(1 / pixel, -1 / pixel);
  disc(pen, viewpoint, cullDistance, `${MINE}18`);
  ring(pen, viewpoint, cullDistance, `${MINE}90`, pixel);
  for (const pillar of pillars) disc(pen, pillar.position, pillar.radius, "#454580");
  for (const { position, kind } of pickups) disc(pen, position, 1.1 * pixel, PICKUP_COLOURS[kind]);
  for (const figure of figures.filter((it) => !it.respawnIn)) {
    disc(
      pen,
      figure.position,
      (figure.isMe ? 3.2 : 2.4) * pixel,
      figure.isMe ? "#fff" : absent.has(figure.id) ? ABSENT : colourOf(figure),
    );
  }
}
