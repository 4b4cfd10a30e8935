// The charts of tick time and of bandwidth.

/** @import { Status } from "./api.js" */
import {
  FAINT,
  LINE,
  blankCanvas,
  byId,
  colourOf,
  duration,
  rate,
  roundUp,
  setLegend,
  setText,
} from "./dom.js";

const PHASES = [
  { label: "receive", colour: "#a78bfa" },
  { label: "dashboard", colour: "#475569" },
  { label: "game", colour: "#fb923c" },
  { label: "replicate", colour: "#4cc9f0" },
];
const TICKS_SHOWN = 180;
const SECONDS_SHOWN = 60;
const MARGIN = { left: 62, right: 12, top: 8, bottom: 6 };

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * Draws one stacked bar for each column, the newest at the right.
 * @param {string} id
 * @param {number[][]} columns
 * @param {{slots: number, peak: number, colours: string[], label: (value: number) => string}} style
 */
function drawBars(id, columns, { slots, peak, colours, label }) {
  const { pen, width, height } = blankCanvas(id);
  const [right, floor, top] = [width - MARGIN.right, height - MARGIN.bottom, 2 * roundUp(peak / 2)];
  const [step, scale] = [(right - MARGIN.left) / slots, (floor - MARGIN.top) / top];
  pen.textAlign = "right";
  for (const value of [0, top / 2, top]) {
    const y = Math.round(floor - value * scale);
    pen.fillStyle = LINE;
    pen.fillRect(MARGIN.left, y, right - MARGIN.left, 1);
    pen.fillStyle = FAINT;
    pen.fillText(value ? label(value) : "0", MARGIN.left - 6, y + 4);
  }
  columns.forEach((column, at) => {
    const x = right - (columns.length - at) * step;
    const [left, barWidth] = [Math.round(x), Math.round(x + step) - Math.round(x)];
    let y = floor;
    column.forEach((value, layer) => {
      const tall = Math.min(value * scale, y);
      pen.fillStyle = colours[layer];
      pen.fillRect(left, (y -= tall), barWidth - (step > 4 ? 1 : 0), tall);
    });
  });
}

/** @param {Status} status */
export function showTicks({ ticks, tick_rate }) {
  const totals = ticks.map(sum).sort((a, b) => a - b);
  const share = (/** @type {number} */ rank) => totals[Math.floor((totals.length - 1) * rank)] ?? 0;
  // One slow tick must not flatten all the others.
  const peak = Math.max(0.1, share(0.97));
  const colours = PHASES.map(({ colour }) => colour);
  drawBars("ticks", ticks, { slots: TICKS_SHOWN, peak, colours, label: duration });
  setLegend("phases", PHASES);
  setText(byId("total-tick"), duration(share(0.5)));
  setText(byId("tick-note"), `worst ${duration(share(1))}, of ${duration(1000 / tick_rate)}`);
}

/** Bytes a second by class, for each of the last seconds. @type {number[][]} */
const history = [];

/**
 * @param {Status} status
 * @param {Status} earlier about a second before
 */
export function showBandwidth(status, earlier) {
  const seconds = status.uptime - earlier.uptime;
  const rates = status.classes.map(
    ({ bits }, at) => (bits - earlier.classes[at].bits) / 8 / seconds,
  );
  if (history.push(rates) > SECONDS_SHOWN) history.shift();
  const [peak, colours] = [Math.max(100, ...history.map(sum)), rates.map((_, at) => colourOf(at))];
  drawBars("bandwidth", history, { slots: SECONDS_SHOWN, peak, colours, label: rate });
  const entries = status.classes.map(({ name }, at) => ({
    label: `${name} ${rate(rates[at])}`,
    colour: colours[at],
    total: sum(history.map((column) => column[at])),
  }));
  setLegend(
    "rates",
    entries.filter(({ total }) => total > 0).sort((a, b) => b.total - a.total),
  );
  setText(byId("total-out"), rate((status.bytes_sent - earlier.bytes_sent) / seconds));
  setText(byId("total-in"), rate((status.bytes_received - earlier.bytes_received) / seconds));
}
