// The connection's table of channels, with a cell for each index.

/** @import { Frame } from "./types.js" */
import { byId } from "./dom.js";

/** On a client, opening and closing take one frame. They are shown for longer. */
const STEP_SHOWN_MS = 700;
const CELLS = 200;

export class ChannelTable {
  /** By index, the last step and its time. @type {Map<number, {step: string, time: number}>} */
  #steps = new Map();

  /** @param {number} index @param {string} step */
  note(index, step) {
    if (index < CELLS) this.#steps.set(index, { step, time: performance.now() });
  }

  /** @param {Frame["channels"]} channels */
  show(channels) {
    const [table, byIndex] = [byId("channels"), new Map(channels.map((it) => [it.index, it]))];
    const used = Math.max(channels.at(-1)?.index ?? -1, ...this.#steps.keys()) + 1;
    while (table.childElementCount < Math.min(used, CELLS))
      table.append(document.createElement("i"));
    table.querySelectorAll("i").forEach((cell, index) => {
      const [channel, last] = [byIndex.get(index), this.#steps.get(index)];
      const isRecent = last && performance.now() - last.time < STEP_SHOWN_MS;
      cell.className = isRecent ? last.step : (channel?.state ?? "pooled");
      cell.title = `${index}: ${channel?.carries ?? "free"} ${channel?.actor ?? ""}`.trim();
    });
    byId("channel-count").textContent = `${channels.length} in use`;
  }
}
