// What is about the whole capture: the totals, and the tables under the timeline.

import { summary } from "./data.js";
import { isDecoded } from "./facts.js";
import { LIST_STEPS, byId, colourOf, element, swatch } from "./ui.js";
import { formatBytes, formatCount, formatSpan } from "./ui.js";

/** @import { Usage } from "./data.js" */

/** In the order of the report's shares. */
const SHARE_COLOURS = [
  "#4c8fd6",
  "#56657a",
  "#8391a6",
  "#3aa68d",
  "#9a7be0",
  "#35a9c7",
  "#f2c14e",
  "#7fa943",
  "#f78c5c",
  "#ff5470",
];

export function showTotals() {
  document.title = `${summary.title} \u00b7 Bunchwire`;
  byId("title").textContent = summary.title;
  const totals = [
    ["length", formatSpan(summary.seconds)],
    ["connections", formatCount(summary.connections.length)],
    ["datagrams", formatCount(summary.datagrams)],
    ["payload", formatBytes(summary.bytes)],
    [
      "spawns",
      summary.spawns || summary.connections.some(isDecoded)
        ? formatCount(summary.spawns)
        : "\u2013",
    ],
    ["undecoded", formatCount(summary.undecoded)],
  ];
  for (const [name, value] of totals) {
    byId("totals").append(element("div", "", element("dt", "", name), element("dd", "", value)));
  }
  summary.shares.forEach(([name, bits], at) => {
    if (bits === 0) return;
    const [part, percent] = [element("span"), ((100 * bits) / 8 / summary.bytes).toFixed(1)];
    Object.assign(part.style, { flex: `${bits}`, background: SHARE_COLOURS[at] });
    byId("share-bar").append(part);
    const label = `${name} ${formatBytes(bits / 8)} (${percent}%)`;
    byId("shares").append(element("span", "", swatch(SHARE_COLOURS[at]), label));
  });
}

/** @param {(query: string) => void} search Shows the lanes of a class or an actor. */
export function showTables(search) {
  /**
   * @template {Usage} T
   * @param {string} id
   * @param {string[]} headings
   * @param {T[]} usages
   * @param {(usage: T) => { name: string, count: number, query: string }} describe
   */
  const showUsages = (id, headings, usages, describe) => {
    const rows = usages.map((usage) => {
      const { name, count, query } = describe(usage);
      const ways = [usage.bits.to_client, usage.bits.to_server];
      const sizes = ways.map((bits) => (bits ? formatBytes(Math.ceil(bits / 8)) : "\u2013"));
      const title = element("span", "", swatch(colourOf(usage.class)), name);
      const row = tableRow("td", [title, formatCount(count), ...sizes]);
      row.className = "link";
      row.addEventListener("click", () => search(query));
      return row;
    });
    byId(id).append(tableRow("th", [...headings, "to client", "to server"]), ...rows);
    offerKeys(rows);
  };
  showUsages("classes", ["class", "actors"], summary.classes, (it) => ({
    name: it.class,
    count: it.actors,
    query: it.class,
  }));
  showUsages("properties", ["property", "sent"], summary.properties, (it) => ({
    name: `${it.class} ${it.property}`,
    count: it.count,
    query: it.class,
  }));
  showUsages("actors", ["actor", "updates"], summary.actors, (it) => ({
    name: `${it.name ?? it.class} ${it.id ?? ""}`,
    count: it.updates,
    query: `${it.id ?? ""}`,
  }));

  const problems = summary.problems.map((it) => [
    `${it.subject}: ${it.cause}`,
    formatCount(it.count),
    `${it.first_frame}`,
  ]);
  if (summary.omitted) {
    const cause = "page: these events found no room; narrow it with --player, --class or --since";
    problems.push([cause, formatCount(summary.omitted), ""]);
  }
  byId("problems-panel").hidden = problems.length === 0;
  byId("problems").append(
    tableRow("th", ["why", "count", "first frame"]),
    ...problems.map((cells) => tableRow("td", cells)),
  );
}

/** Makes a table one stop for Tab, in which the arrows move and Enter chooses. @param {HTMLElement[]} rows */
function offerKeys(rows) {
  rows.forEach((row, at) => {
    row.tabIndex = at ? -1 : 0;
    row.addEventListener("focus", () => rows.forEach((it) => (it.tabIndex = it === row ? 0 : -1)));
    row.addEventListener("keydown", (event) => {
      const step = LIST_STEPS[event.key];
      if (!step && event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      if (step) rows[Math.max(0, Math.min(at + step, rows.length - 1))].focus();
      else row.click();
    });
  });
}

/**
 * @param {"th" | "td"} tag
 * @param {(Node | string)[]} cells
 */
const tableRow = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
