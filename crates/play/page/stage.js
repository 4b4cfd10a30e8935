// The camera, the order of drawing, and the text that floats over the arena.

/** @import { Arena, Frame, Place } from "./types.js" */
/** @import { Pen } from "./pen.js" */
import { drawActors } from "./actors.js";
import { drawFloor, drawPillars } from "./arena.js";
import { byId } from "./dom.js";
import { ABSENT, FIRE, MINE, absentIn, colourOf, distance, penOf, ring } from "./pen.js";
import { drawRadar } from "./radar.js";
import { Sparks } from "./sparks.js";

/** Metres along the screen's diagonal. */
const DIAGONAL = 170;
const WIDEST = 220;
const LINE_PIXELS = 14;
/** Names in one place are stacked, up to this many. */
const STACK = 4;
const MAGNIFICATIONS = { least: 0.5, most: 2.5 };

export class Stage {
  #arena;
  #sparks;
  /** @type {Place} */
  #middle = [0, 0];
  /** What the camera makes for. @type {Place} */
  #target = [0, 0];
  /** Pixels for a metre. */
  #zoom = 0;
  #seconds = 0;
  #magnification = 1;
  #lastDrawn = 0;

  /** @param {Arena} arena */
  constructor(arena) {
    this.#arena = arena;
    this.#sparks = new Sparks(arena);
  }

  get targetOnScreen() {
    return this.#project(this.#target);
  }

  get target() {
    return this.#target;
  }

  /** Where to look while a frame has no focus. @param {Place} place */
  lookAt(place) {
    this.#target = place;
  }

  /** @param {number} pixels */
  metres(pixels) {
    return this.#zoom && pixels / this.#zoom;
  }

  /** @param {number} factor */
  magnify(factor) {
    const { least, most } = MAGNIFICATIONS;
    this.#magnification = Math.max(least, Math.min(this.#magnification * factor, most));
  }

  /** The next frame does not follow from the last, so it has none of that one's effects. */
  cut() {
    this.#sparks = new Sparks(this.#arena);
  }

  /**
   * Starts the effects of a frame, which need not be drawn itself.
   * @param {Frame} frame
   * @param {number} passed seconds of the match, which a replay can slow or stop
   */
  ignite(frame, passed) {
    this.#seconds += passed;
    this.#sparks.ignite(frame, passed);
    if (frame.effects.some((effect) => effect.type === "hit" && effect.isMe)) {
      byId("vignette").animate([{ backgroundColor: "#ff2d5524" }, {}], 300);
    }
  }

  /** @param {Frame} frame @param {boolean} hasOverlay */
  draw(frame, hasOverlay) {
    const { pen, width, height } = penOf("stage");
    const wholeRadius = Math.min(width, height) / (2.4 * this.#arena.cullDistance);
    this.#target = frame.figures.find(({ id }) => id === frame.focus)?.position ?? this.#target;
    const usual = (Math.hypot(width, height) / DIAGONAL) * this.#magnification;
    this.#follow(hasOverlay ? wholeRadius : usual);

    const zoom = this.#zoom;
    pen.save();
    pen.transform(zoom, 0, 0, -zoom, ...this.#project([0, 0]));
    drawFloor(pen, this.#arena);
    drawPillars(pen, this.#arena, this.#middle);
    this.#sparks.draw(pen);
    drawActors(pen, frame, this.#arena, this.#seconds);
    pen.restore();

    pen.textAlign = "center";
    if (hasOverlay) this.#drawOverlay(pen, frame);
    this.#drawNames(pen, frame);
    drawRadar(this.#arena, frame, this.#target);
  }

  /** The names of figures and crates, none over another. @param {Pen} pen @param {Frame} frame */
  #drawNames(pen, frame) {
    const absent = absentIn(frame);
    const figures = frame.figures.filter((it) => !it.respawnIn).reverse();
    const names = [
      ...figures.map((it) =>
        absent.has(it.id)
          ? { ...it, label: `${it.name} (away)`, colour: ABSENT }
          : { ...it, label: it.name, colour: colourOf(it) },
      ),
      ...frame.crates.map((it) => ({ ...it, colour: "#c8955a" })),
    ];
    pen.font = "600 12px system-ui, sans-serif";
    const lift = this.#arena.bodyRadius * 1.7 * this.#zoom + 7;
    /** @type {{x: number, y: number, half: number}[]} */
    const taken = [];
    for (const { label, position, colour } of names.filter((it) => it.label)) {
      const [x, y] = this.#project(position);
      if (x < -WIDEST || x > innerWidth + WIDEST || y < 0 || y > innerHeight + WIDEST) continue;
      const half = Math.min(pen.measureText(label).width, WIDEST) / 2;
      const near = taken.filter((it) => Math.abs(it.x - x) < it.half + half);
      const rises = Array.from({ length: STACK }, (_, line) => lift + line * LINE_PIXELS);
      const rise = rises.find((up) =>
        near.every((it) => Math.abs(y - up - it.y) >= LINE_PIXELS - 1),
      );
      if (rise === undefined) continue;
      taken.push({ x, y: y - rise, half });
      this.#label(pen, label, position, -rise, colour);
    }
  }

  /** Eases towards the target and this zoom, at the same pace whatever the frame rate. @param {number} zoom */
  #follow(zoom) {
    const now = performance.now();
    const share = this.#zoom ? 1 - Math.exp((this.#lastDrawn - now) / 130) : 1;
    /** @type {(from: number, to: number) => number} */
    const ease = (from, to) => from + (to - from) * share;
    this.#middle = [ease(this.#middle[0], this.#target[0]), ease(this.#middle[1], this.#target[1])];
    [this.#zoom, this.#lastDrawn] = [ease(this.#zoom, zoom), now];
  }

  /** @type {(place: Place) => Place} */
  #project([x, y]) {
    const [zoom, middle] = [this.#zoom, this.#middle];
    return [innerWidth / 2 + (x - middle[0]) * zoom, innerHeight / 2 - (y - middle[1]) * zoom];
  }

  /** @type {(pen: Pen, text: string, place: Place, down: number, colour: string) => void} */
  #label(pen, text, place, down, colour) {
    const [x, y] = this.#project(place);
    pen.fillStyle = colour;
    pen.fillText(text, x, y + down, WIDEST);
  }

  /** The relevancy radius, and each actor's channel. @param {Pen} pen @param {Frame} frame */
  #drawOverlay(pen, { figures, cars, balls, pickups, crates, channels }) {
    const [pawn, { cullDistance, bodyRadius }] = [this.#target, this.#arena];
    const [centre, radius] = [this.targetOnScreen, cullDistance * this.#zoom];
    pen.beginPath();
    pen.rect(0, 0, innerWidth, innerHeight);
    pen.arc(...centre, radius, 0, 2 * Math.PI);
    pen.fillStyle = "#02030890";
    pen.fill("evenodd");
    ring(pen, centre, radius, `${MINE}28`, 7);
    ring(pen, centre, radius, MINE, 1.5);
    pen.font = "600 12px system-ui, sans-serif";
    this.#label(pen, `relevant within ${cullDistance} m`, pawn, -radius - 10, MINE);

    pen.font = "11px system-ui, sans-serif";
    const byActor = new Map(channels.map((channel) => [channel.actor, channel]));
    for (const { id, position } of [...figures, ...cars, ...balls, ...pickups, ...crates]) {
      const channel = byActor.get(id);
      const state = distance(position, pawn) > cullDistance ? "lingering" : channel?.state;
      const text = channel
        ? `ch ${channel.index}${state === "open" ? "" : ` ${state}`}`
        : "dormant";
      const colour = channel && state === "open" ? "#9fb4dc" : FIRE;
      this.#label(pen, text, position, bodyRadius * this.#zoom + 13, colour);
    }
  }
}
