// Which keys are the game's, and which belong to the browser, the door or a control.

import { byId } from "./dom.js";

/** The keys that work each kind of control. @type {[selector: string, codes: RegExp][]} */
const OWN_KEYS = [
  ["#network [type=range]", /^(Arrow|Home|End)/],
  ["button, [type=checkbox]", /^Space/],
];

/** A control keeps its keys only if Tab led to it. After a click, the player wants to play on. */
let isTabbing = false;
addEventListener("keydown", ({ key }) => (isTabbing ||= key === "Tab"), true);
addEventListener("pointerdown", () => (isTabbing = false), true);

/** @param {KeyboardEvent} event */
function isForGame({ ctrlKey, metaKey, altKey, code, target }) {
  const isOwn = OWN_KEYS.some(
    ([selector, codes]) =>
      target instanceof Element && target.matches(selector) && codes.test(code),
  );
  return byId("door").hidden && !ctrlKey && !metaKey && !altKey && !(isTabbing && isOwn);
}

/**
 * @param {Record<string, (event: KeyboardEvent) => void>} actions by key code
 * @param {() => boolean} [applies]
 */
export function onShortcuts(actions, applies = () => true) {
  addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.code) || !isForGame(event) || !applies()) return;
    event.preventDefault();
    // Or the key's release would still press a button that was clicked.
    if (!isTabbing && event.target instanceof HTMLElement) event.target.blur();
    actions[event.code](event);
  });
}

/** Keys and buttons that count for as long as they are down, and once if they are only tapped. */
export class Held {
  #down = new Set();
  #tapped = new Set();

  /** @param {string[]} codes @param {() => boolean} applies */
  constructor(codes, applies) {
    const press = (/** @type {KeyboardEvent} */ { code, repeat }) => repeat || this.press(code);
    onShortcuts(Object.fromEntries(codes.map((code) => [code, press])), applies);
    addEventListener("keyup", ({ code }) => this.release(code));
    addEventListener("blur", () => this.#down.clear());
  }

  /** @param {string} control */
  press(control) {
    this.#down.add(control);
    this.#tapped.add(control);
  }

  /** @param {string} control */
  release(control) {
    this.#down.delete(control);
  }

  /** What is down or was tapped since the last reading, and of that what was tapped. */
  read() {
    const tapped = this.#tapped;
    this.#tapped = new Set();
    return { active: new Set([...this.#down, ...tapped]), tapped };
  }
}
