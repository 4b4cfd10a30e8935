// Joins the parts of the page, and keeps what is chosen.

import { Chart } from "./chart.js";
import { findConnection, loadTimeline, matchesQuery, summary } from "./data.js";
import { describeConnection, describeFilters, explainNoLanes, nameOfConnection } from "./facts.js";
import { Lanes } from "./lanes.js";
import { Sequence } from "./sequence.js";
import { showTables, showTotals } from "./tables.js";
import { byId } from "./ui.js";
import { Viewport } from "./viewport.js";

/** @import { Connection, Lane, Life } from "./data.js" */

class Explorer {
  #picker = /** @type {HTMLSelectElement} */ (byId("connection"));
  #search = /** @type {HTMLInputElement} */ (byId("search"));
  #viewport = new Viewport(() => this.#requestDraw());
  #chart = new Chart(this.#viewport);
  #lanes = new Lanes(this.#viewport, (life, time) => this.#choose(life, time));
  #sequence = new Sequence();
  #isDrawDue = false;
  #timeline;

  /** @param {Connection[]} connections */
  constructor(connections) {
    for (const connection of connections)
      this.#picker.add(new Option(nameOfConnection(connection)));
    this.#picker.selectedIndex = Math.max(
      0,
      connections.findIndex((it) => it.player !== null),
    );
    this.#timeline = this.#load();
    this.#find();

    this.#picker.addEventListener("change", () => {
      this.#timeline = this.#load();
      this.#filter();
    });
    byId("elsewhere").addEventListener("click", () => this.search(this.#search.value));
    for (const id of ["chart", "lanes"]) this.#viewport.followKeys(byId(id));
    byId("lanes").addEventListener("keydown", ({ key }) => key === "Enter" && this.#zoomToLife());
    this.#search.addEventListener("input", () => this.#filter());
    byId("zoom-in").addEventListener("click", () => this.#viewport.zoom(1 / 2));
    byId("zoom-out").addEventListener("click", () => this.#viewport.zoom(2));
    byId("zoom-fit").addEventListener("click", () => this.#viewport.fit());
    byId("zoom-life").addEventListener("click", () => this.#zoomToLife());
    byId("lanes").addEventListener("dblclick", () => this.#zoomToLife());
    new ResizeObserver(() => this.#requestDraw()).observe(byId("timeline"));
  }

  /** @param {string} query */
  search(query) {
    this.#search.value = query;
    this.#find();
    byId("lanes").focus({ preventScroll: true });
    scrollTo({ top: 0 });
  }

  /** Filters the lanes, on another connection if only that has any to show. */
  #find() {
    const elsewhere = this.#filter();
    if (elsewhere < 0) return;
    this.#picker.selectedIndex = elsewhere;
    this.#timeline = this.#load();
    this.#filter();
  }

  #load() {
    const connection = summary.connections[this.#picker.selectedIndex];
    const timeline = loadTimeline(connection);
    byId("facts").textContent = describeConnection(connection);
    this.#viewport.setBounds(connection.first, connection.last);
    this.#chart.show(timeline);
    return timeline;
  }

  /** If no lane is left, gives the index of a connection that has one. Otherwise -1. */
  #filter() {
    const query = this.#search.value;
    const lanes = matchingLanes(this.#timeline.lanes, query);
    const chosen = lanes.flatMap((lane) => lane.lives).find((life) => life === this.#lanes.chosen);
    this.#lanes.show(lanes);
    this.#choose(chosen ?? lanes[0]?.lives[0] ?? null);
    const elsewhere = lanes.length ? -1 : findConnection(query);
    [byId("no-lanes").hidden, byId("elsewhere").hidden] = [lanes.length > 0, elsewhere < 0];
    byId("no-lanes-why").textContent = explainNoLanes(this.#timeline.connection, query);
    if (elsewhere >= 0)
      byId("elsewhere").textContent =
        `Go to connection ${nameOfConnection(summary.connections[elsewhere])}`;
    return elsewhere;
  }

  /**
   * @param {Life?} life
   * @param {number} [time]
   */
  #choose(life, time) {
    if (life) this.#lanes.reveal(life);
    else this.#lanes.chosen = null;
    this.#sequence.show(this.#timeline, life, time);
    this.#requestDraw();
  }

  #zoomToLife() {
    const life = this.#lanes.chosen;
    if (!life) return;
    const margin = (life.end - life.first) / 10;
    this.#viewport.show(life.first - margin, life.end + margin);
  }

  #requestDraw() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    requestAnimationFrame(() => {
      const viewport = this.#viewport;
      this.#isDrawDue = false;
      viewport.width = byId("lanes").clientWidth;
      byId("range").textContent =
        `${viewport.start.toFixed(2)} \u2013 ${viewport.end.toFixed(2)} s`;
      [this.#chart, this.#lanes, this.#sequence].forEach((part) => part.draw());
    });
  }
}

/** @param {Lane[]} lanes @param {string} query */
function matchingLanes(lanes, query) {
  const matches = (/** @type {Life} */ life) => matchesQuery(life, query);
  const narrowed = lanes.map((lane) => ({ ...lane, lives: lane.lives.filter(matches) }));
  return narrowed.filter((lane) => lane.lives.length > 0);
}

Object.assign(byId("filters"), { textContent: describeFilters(), hidden: !summary.filters.length });
if (summary.filters.length) byId("nothing").textContent = "No connection passes the filter.";
const isEmpty = summary.connections.length === 0;
[byId("explorer").hidden, byId("nothing").hidden] = [isEmpty, !isEmpty];
const explorer = isEmpty ? null : new Explorer(summary.connections);
showTotals();
showTables((query) => explorer?.search(query));
