// The server's console, with completion on Tab and history on the arrow keys.

import { fetchCompletion, runCommand } from "./api.js";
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

/** @param {HTMLInputElement} input */
async function complete(input) {
  const [line, cursor] = [input.value, input.selectionStart ?? 0];
  const { head, words } = await fetchCompletion(line.slice(0, cursor));
  if (input.value !== line || !words.length) return;
  let shared = words.length > 1 ? words[0] : `${words[0]} `;
  if (words.length > 1) {
    while (!words.every((word) => word.startsWith(shared))) shared = shared.slice(0, -1);
    print(words.join("  "), "");
    if (head.length + shared.length < cursor) return;
  }
  input.setRangeText(shared, head.length, cursor, "end");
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
    } else if (event.key === "Tab" && line && !event.shiftKey) {
      // On an empty line it still moves the focus.
      event.preventDefault();
      complete(input).catch((error) => print(error.message, "bad"));
    } else if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      event.preventDefault();
      const wanted = recalled + (event.key === "ArrowUp" ? -1 : 1);
      recalled = Math.max(0, Math.min(history.length, wanted));
      input.value = history[recalled] ?? "";
    }
  });
}
