// Joins the parts of the page, and keeps what is chosen.

import { Chart } from "./chart.js";
import { loadTimeline, summary } from "./data.js";
import { Lanes } from "./lanes.js";
import { Sequence } from "./sequence.js";
import { showTables, showTotals } from "./tables.js";
import { byId, formatCount } from "./ui.js";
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
    for (const { number, player, client } of connections) {
      this.#picker.add(new Option(`${number}  ${player ?? client}`));
    }
    this.#picker.selectedIndex = Math.max(
      0,
      connections.findIndex((it) => it.player !== null),
    );
    this.#timeline = this.#load();
    this.#filter();

    this.#picker.addEventListener("change", () => {
      this.#timeline = this.#load();
      this.#filter();
    });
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
    this.#filter();
    scrollTo({ top: 0 });
  }

  #load() {
    const connection = summary.connections[this.#picker.selectedIndex];
    const timeline = loadTimeline(connection);
    byId("facts").title = byId("facts").textContent = describeConnection(connection);
    this.#viewport.setBounds(connection.first, connection.last);
    this.#chart.show(timeline);
    return timeline;
  }

  #filter() {
    const lanes = matchingLanes(this.#timeline.lanes, this.#search.value);
    const chosen = lanes.flatMap((lane) => lane.lives).find((life) => life === this.#lanes.chosen);
    this.#lanes.show(lanes);
    this.#choose(chosen ?? lanes[0]?.lives[0] ?? null);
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

/**
 * @param {Lane[]} lanes
 * @param {string} query `#channel`, a NetGUID, or part of a class or name.
 */
function matchingLanes(lanes, query) {
  const text = query.trim().toLowerCase();
  const matches = (/** @type {Life} */ life) => {
    if (/^#\d+$/.test(text)) return life.channel === Number(text.slice(1));
    if (/^\d+$/.test(text)) return life.actor === Number(text);
    return `${life.title} ${life.className ?? "(unknown)"}`.toLowerCase().includes(text);
  };
  const narrowed = lanes.map((lane) => ({ ...lane, lives: lane.lives.filter(matches) }));
  return narrowed.filter((lane) => lane.lives.length > 0);
}

/** @param {Connection} connection */
function describeConnection({ client, server, sealed, layout, map, ways, ending }) {
  const [down, up] = ways.map(({ lost, packets, missing }) =>
    ((100 * lost) / Math.max(1, packets + missing)).toFixed(1),
  );
  const facts = [
    `${client} \u2192 ${server}`,
    `${sealed ? "sealed" : "plain"} ${layout}`,
    map && `map ${map}`,
    `lost ${down}% to client, ${up}% to server`,
    `${formatCount(ways[0].resent + ways[1].resent)} resent`,
    ending && `ended: ${ending.reason}${ending.detail && ` (${ending.detail})`}`,
  ];
  return facts.filter(Boolean).join(" \u00b7 ");
}

const isEmpty = summary.connections.length === 0;
[byId("explorer").hidden, byId("nothing").hidden] = [isEmpty, !isEmpty];
const explorer = isEmpty ? null : new Explorer(summary.connections);
showTotals();
showTables((query) => explorer?.search(query));
