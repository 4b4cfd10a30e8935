// Beams, blasts and trails: all that fades. The pen measures in metres.

/** @import { Arena, Effect, Frame, Place } from "./types.js" */
/** @import { Pen } from "./pen.js" */
import {
  FIRE,
  HOSTILE,
  MINE,
  PICKUP_COLOURS,
  TAU,
  colourOf,
  distance,
  glow,
  line,
  ring,
} from "./pen.js";

const MOST_SPARKS = 1500;
/** Between the puffs of a rocket's trail, so that they do not pile up in a pause. */
const PUFF_SECONDS = 0.012;

export class Sparks {
  /** `draw` is told how much of the spark's life is left, from 1 down to 0. */
  #alive =
    /** @type {{born: number, seconds: number, draw: (pen: Pen, left: number) => void}[]} */ ([]);
  /** The figures of the last frame that were alive. @type {Map<number, Place>} */
  #places = new Map();
  #blastRadius;
  /** Seconds of the match. */
  #now = 0;
  #lastPuff = 0;

  /** @param {Arena} arena */
  constructor({ blastRadius }) {
    this.#blastRadius = blastRadius;
  }

  /** @param {Frame} frame @param {number} passed seconds */
  ignite({ effects, figures, rockets }, passed) {
    this.#now += passed;
    effects.forEach((effect) => this.#show(effect));
    for (const figure of figures) {
      const [from, to, colour] = [this.#places.get(figure.id), figure.position, colourOf(figure)];
      if (from && figure.respawnIn) {
        this.#explode(from, 7, colour);
      } else if (from && distance(from, to) > 0.02 && distance(from, to) < 4) {
        this.#add(0.7, (pen, left) => trail(pen, from, to, `${colour}58`, 1.3 * left));
      }
    }
    if (this.#now >= this.#lastPuff + PUFF_SECONDS) {
      this.#lastPuff = this.#now;
      for (const { position } of rockets) {
        this.#add(0.45, (pen, left) => glow(pen, position, 2.6 - 1.2 * left, FIRE, 0.5));
      }
    }
    this.#places = new Map(figures.filter((it) => !it.respawnIn).map((it) => [it.id, it.position]));
  }

  /** @param {Pen} pen */
  draw(pen) {
    const now = this.#now;
    this.#alive = this.#alive.filter(({ born, seconds }) => now - born < seconds);
    pen.save();
    pen.globalCompositeOperation = "lighter";
    for (const { born, seconds, draw } of this.#alive) {
      const left = 1 - (now - born) / seconds;
      pen.globalAlpha = left;
      draw(pen, left);
    }
    pen.restore();
  }

  /** @param {Effect} effect */
  #show(effect) {
    if (effect.type === "beam") {
      const [{ from, to }, colour] = [effect, effect.isMine ? MINE : HOSTILE];
      this.#add(0.28, (pen, left) => {
        line(pen, from, to, `${colour}30`, 1.6 * left);
        line(pen, from, to, colour, 0.5 * left);
        line(pen, from, to, "#ffffff", 0.16 * left);
        glow(pen, to, 4, colour, 0.8);
      });
      this.#scatter(to, 4, 3, colour);
    } else if (effect.type === "hit") {
      this.#add(0.25, (pen) => glow(pen, effect.position, 6, "#ffffff", 0.6));
      this.#scatter(effect.position, 12, 6, effect.isMine ? "#ffffff" : HOSTILE);
    } else if (effect.type === "burst") {
      this.#explode(effect.position, this.#blastRadius, FIRE);
    } else if (effect.type === "taken") {
      const colour = PICKUP_COLOURS[effect.kind];
      this.#add(0.5, (pen, left) => ring(pen, effect.position, 5 - 4 * left * left, colour, 0.3));
      this.#scatter(effect.position, 10, 5, colour);
    }
  }

  /** @type {(place: Place, radius: number, colour: string) => void} */
  #explode(place, radius, colour) {
    this.#add(0.6, (pen, left) => {
      glow(pen, place, radius * 2.6, colour, left);
      glow(pen, place, radius * left, "#ffffff", left);
      ring(pen, place, radius * (1 - left ** 4), colour, left);
    });
    this.#scatter(place, 32, radius * 1.8, colour);
  }

  /** @type {(place: Place, count: number, reach: number, colour: string) => void} */
  #scatter([x, y], count, reach, colour) {
    for (let made = 0; made < count; made++) {
      const [angle, range] = [Math.random() * TAU, reach * (0.3 + 0.7 * Math.random())];
      /** @type {(share: number) => Place} */
      const along = (share) => [
        x + share * range * Math.cos(angle),
        y + share * range * Math.sin(angle),
      ];
      this.#add(0.35 + Math.random() / 2, (pen, left) => {
        line(pen, along(1 - left ** 2), along(1 - left ** 3), colour, 0.22);
      });
    }
  }

  /** @type {(seconds: number, draw: (pen: Pen, left: number) => void) => void} */
  #add(seconds, draw) {
    if (this.#alive.length < MOST_SPARKS) this.#alive.push({ born: this.#now, seconds, draw });
  }
}

/** Square ends, so that neighbouring pieces do not overlap. @type {typeof line} */
function trail(pen, from, to, colour, width) {
  [pen.strokeStyle, pen.lineWidth, pen.lineCap] = [colour, width, "butt"];
  pen.stroke(new Path2D(`M${from}L${to}`));
}
