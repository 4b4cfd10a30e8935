// The server's console, with history on the arrow keys.

import { runCommand } from "./api.js";
import { byId } from "./dom.js";

const ENTRIES_KEPT = 200;

/**
 * @param {string} text
 * @param {string} className
 */
function print(text, className) {
  const log = byId("log");
  log.append(Object.assign(document.createElement("pre"), { textContent: text, className }));
  if (log.childElementCount > ENTRIES_KEPT) log.firstElementChild?.remove();
  log.scrollTop = log.scrollHeight;
}

/** @param {string} line */
async function run(line) {
  print(`> ${line}`, "asked");
  const reply = await runCommand(line).catch((error) => ({ ok: false, text: error.message }));
  print(reply.text, reply.ok ? "" : "bad");
}

export function startConsole() {
  const input = /** @type {HTMLInputElement} */ (byId("command"));
  /** @type {string[]} */
  const history = [];
  let [recalled, running] = [0, Promise.resolve()];
  input.addEventListener("keydown", (event) => {
    const line = input.value.trim();
    if (event.key === "Enter" && line && !event.isComposing) {
      [recalled, input.value] = [history.push(line), ""];
      running = running.then(() => run(line));
    } else if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      event.preventDefault();
      const wanted = recalled + (event.key === "ArrowUp" ? -1 : 1);
      recalled = Math.max(0, Math.min(history.length, wanted));
      input.value = history[recalled] ?? "";
    }
  });
}
