// The world from above, with what the chosen player has of it.

/** @import { Choice, Dot, Status, Survey } from "./api.js" */
import { FAINT, blankCanvas, byId, colourOf, count, roundUp, setLegend, setText } from "./dom.js";
import { drawLabels } from "./labels.js";
import { nameOf, namesOf } from "./tables.js";

/** The ring round an actor that is not simply open. @type {Record<string, string>} */
const RINGS = {
  waiting: "#e2e8f0",
  opening: "#fbbf24",
  lingering: "#fb923c",
  dormant: "#818cf8",
  closing: "#fb7185",
};
const REACH_PIXELS = 12;
const MOST_NAMES = 40;
/** Of the actors in one place, no more are offered. Zooming in, or an id, reaches the rest. */
const MOST_NEARBY = 1000;
const KEY_PIXELS = 40;
const KEY_ZOOM = 1.6;

export class WorldMap {
  #canvas = byId("map");
  /** The place in the middle, and pixels for a unit of distance. */
  #camera = { x: 0, y: 0, zoom: 1 };
  /** What the camera fits: the world's bounds so far, or nothing once the user has moved it. */
  #fitted = /** @type {number[] | null} */ ([]);
  /** @type {{survey: Survey, status: Status, choice: Choice} | undefined} */
  #shown;

  /** @param {(actor?: number, others?: {id: number, label: string}[]) => void} choose */
  constructor(choose) {
    let dragged = 0;
    /** @type {number | undefined} */
    let last;
    /** Choosing in the same place again takes the next actor there. @param {Dot[]} dots */
    const chooseAmong = (dots) => {
      const classes = this.#shown?.status.classes ?? [];
      const all = dots.map(([id, kind]) => ({ id, label: `${classes[kind].name} ${id}` }));
      const nearest = all[0]?.id;
      all.sort((a, b) => a.id - b.id);
      const at = all.findIndex(({ id }) => id === last);
      last = at < 0 ? nearest : all[(at + 1) % all.length].id;
      choose(last, all);
    };
    this.#canvas.addEventListener("pointerdown", (event) => {
      this.#canvas.setPointerCapture(event.pointerId);
      dragged = 0;
    });
    this.#canvas.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
      dragged += buttons && Math.hypot(movementX, movementY);
      if (buttons && dragged > 4) this.#move(-movementX, -movementY, 1);
    });
    this.#canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      if (dragged <= 4) chooseAmong(this.#near(offsetX, offsetY, REACH_PIXELS));
    });
    this.#canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const factor = Math.exp(-event.deltaY / 500);
        const [x, y] = [
          event.offsetX - this.#canvas.clientWidth / 2,
          event.offsetY - this.#canvas.clientHeight / 2,
        ];
        this.#move(x * (1 - 1 / factor), y * (1 - 1 / factor), factor);
      },
      { passive: false },
    );
    byId("fit").addEventListener("click", () => (this.#fitted = []));
    byId("zoom-in").addEventListener("click", () => this.#move(0, 0, KEY_ZOOM));
    byId("zoom-out").addEventListener("click", () => this.#move(0, 0, 1 / KEY_ZOOM));
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => this.#move(-KEY_PIXELS, 0, 1),
      ArrowRight: () => this.#move(KEY_PIXELS, 0, 1),
      ArrowUp: () => this.#move(0, -KEY_PIXELS, 1),
      ArrowDown: () => this.#move(0, KEY_PIXELS, 1),
      "+": () => byId("zoom-in").click(),
      "=": () => byId("zoom-in").click(),
      "-": () => byId("zoom-out").click(),
      Enter: () => {
        const { clientWidth: width, clientHeight: height } = this.#canvas;
        const [nearest] = this.#near(width / 2, height / 2, Infinity);
        if (!nearest) return;
        const [x, y] = this.#projection()(nearest[2], nearest[3]);
        chooseAmong(this.#near(x, y, REACH_PIXELS));
      },
    };
    this.#canvas.addEventListener("keydown", (event) => {
      if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    });
  }

  /** The part of the ground to ask the server for, with a margin for dragging. */
  get area() {
    if (this.#fitted) return {};
    const { x, y, zoom } = this.#camera;
    const [dx, dy] = [this.#canvas.clientWidth, this.#canvas.clientHeight].map(
      (it) => (0.6 * it) / zoom,
    );
    return { min_x: x - dx, max_x: x + dx, min_y: y - dy, max_y: y + dy };
  }

  /**
   * @param {Survey} survey
   * @param {Status} status
   * @param {Choice} choice
   */
  show(survey, status, choice) {
    this.#shown = { survey, status, choice };
    if (this.#fitted && survey.bounds) this.#fit(this.#fitted, survey.bounds);
    this.#draw();
    const { held, waiting, others, census } = survey;
    const [offered, drawn] = [held.offered + others.offered, held.dots.length + others.dots.length];
    const name = nameOf(status, choice.player);
    const notes = [
      drawn < offered ? `a sample of ${count(offered)} actors` : `${count(offered)} in view`,
      ...(name === undefined
        ? []
        : [`${count(held.offered - waiting)} of them replicated to ${name}`]),
      ...(waiting ? [`${count(waiting)} waiting`] : []),
    ];
    setText(byId("map-note"), notes.join(", "));
    const classes = status.classes.map(({ name }, at) => ({
      label: `${name} ${count(census[at])}`,
      colour: colourOf(at),
    }));
    setLegend(
      "census",
      classes.filter((_, at) => census[at] > 0),
    );
    setLegend(
      "standings",
      Object.entries(RINGS).map(([label, colour]) => ({ label, colour })),
    );
  }

  /**
   * The bounds only grow, so that the map holds still while actors move.
   * @param {number[]} before
   * @param {number[]} bounds
   */
  #fit(before, bounds) {
    this.#fitted = bounds.map((edge, at) =>
      (at < 2 ? Math.min : Math.max)(edge, before[at] ?? edge),
    );
    const [minX, minY, maxX, maxY] = this.#fitted;
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const zoom = 0.92 * Math.min(width / (maxX - minX + 20), height / (maxY - minY + 20));
    this.#camera = { x: (minX + maxX) / 2, y: (minY + maxY) / 2, zoom };
  }

  /** @param {number} right @param {number} down @param {number} factor */
  #move(right, down, factor) {
    const { x, y, zoom } = this.#camera;
    if (zoom * factor < 1e-6 || zoom * factor > 1e3) return;
    this.#camera = { x: x + right / zoom, y: y - down / zoom, zoom: zoom * factor };
    this.#fitted = null;
    this.#draw();
  }

  /** What turns a place into pixels. */
  #projection() {
    const { x: middleX, y: middleY, zoom } = this.#camera;
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    return (/** @type {number} */ x, /** @type {number} */ y) => [
      width / 2 + (x - middleX) * zoom,
      height / 2 - (y - middleY) * zoom,
    ];
  }

  /** @returns {Dot[]} */
  #dots() {
    return this.#shown ? [...this.#shown.survey.others.dots, ...this.#shown.survey.held.dots] : [];
  }

  /** The dots within reach of a pixel, nearest first. @param {number} fromX @param {number} fromY @param {number} reach */
  #near(fromX, fromY, reach) {
    const project = this.#projection();
    const measured = this.#dots().map((dot) => {
      const [x, y] = project(dot[2], dot[3]);
      return { dot, distance: Math.hypot(x - fromX, y - fromY) };
    });
    const near = measured
      .filter((it) => it.distance < reach)
      .sort((a, b) => a.distance - b.distance);
    return near.slice(0, MOST_NEARBY).map(({ dot }) => dot);
  }

  #draw() {
    if (!this.#shown) return;
    const { survey, status, choice } = this.#shown;
    const { pen, width, height } = blankCanvas("map");
    const [project, dots] = [this.#projection(), this.#dots()];
    this.#drawGrid(pen, width, height);

    const distances = status.classes
      .filter((_, at) => survey.census[at])
      .map((it) => it.cull_distance);
    for (const distance of new Set(distances)) {
      if (!survey.viewpoint || !distance) continue;
      const [x, y] = project(survey.viewpoint[0], survey.viewpoint[1]);
      circle(pen, x, y, distance * this.#camera.zoom, { fill: "#4cc9f010", stroke: "#4cc9f070" });
    }

    const byNumber = namesOf(status);
    const named = status.players.filter(
      (it) => status.players.length <= MOST_NAMES || it.number === choice.player,
    );
    const names = new Map(named.map(({ pawn, number }) => [pawn, byNumber.get(number)]));
    const cast = status.replay?.cast ?? [];
    if (cast.length <= MOST_NAMES) cast.forEach(([pawn, name]) => names.set(pawn, name));
    const size = dots.length > 1500 ? 1.5 : 3.5;
    for (const [id, kind, placeX, placeY, standing] of dots) {
      const [x, y] = project(placeX, placeY);
      pen.globalAlpha = standing || !survey.viewpoint ? 1 : 0.3;
      circle(pen, x, y, size, { fill: colourOf(kind) });
      if (standing && RINGS[standing]) circle(pen, x, y, size * 1.8, { stroke: RINGS[standing] });
      pen.globalAlpha = 1;
      if (id === choice.actor) circle(pen, x, y, size + 7, { stroke: "#fff" });
    }
    const pawn = status.players.find(({ number }) => number === choice.player)?.pawn;
    const rank = (/** @type {Dot} */ [id]) => (id === choice.actor ? -2 : id === pawn ? -1 : id);
    const labelled = dots.filter(([id]) => names.has(id)).sort((a, b) => rank(a) - rank(b));
    const labels = labelled.map(([id, , placeX, placeY, standing]) => {
      const [x, y] = project(placeX, placeY);
      const colour = standing || !survey.viewpoint ? "#dbe3f4" : FAINT;
      return { text: names.get(id) ?? "", x, y: y - 10, colour };
    });
    drawLabels(pen, labels);
    if (this.#canvas.matches(":focus-visible")) {
      pen.fillStyle = "#fff";
      pen.fillRect(width / 2 - 8, height / 2, 17, 1);
      pen.fillRect(width / 2, height / 2 - 8, 1, 17);
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} width @param {number} height */
  #drawGrid(pen, width, height) {
    const { x, y, zoom } = this.#camera;
    const [project, step] = [this.#projection(), roundUp(50 / zoom)];
    const lines = Math.ceil(Math.max(width, height) / 2 / zoom / step);
    for (let line = -lines; line <= lines; line++) {
      const [placeX, placeY] = [x, y].map((middle) => (Math.round(middle / step) + line) * step);
      const [left, top] = project(placeX, placeY).map(Math.round);
      pen.fillStyle = "#ffffff0b";
      pen.fillRect(left, 0, 1, height);
      pen.fillRect(0, top, width, 1);
      pen.fillStyle = "#56627f";
      if (left > 40) pen.fillText(count(placeX), left + 4, height - 5);
      if (top < height - 20) pen.fillText(count(placeY), 4, top - 4);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 * @param {{fill?: string, stroke?: string}} style
 */
function circle(pen, x, y, radius, { fill, stroke }) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  if (fill) {
    pen.fillStyle = fill;
    pen.fill();
  }
  if (stroke) {
    pen.strokeStyle = stroke;
    pen.stroke();
  }
}
