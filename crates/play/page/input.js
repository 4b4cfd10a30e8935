// Keyboard, mouse and touch. On a touch screen, each half is a stick: the left walks, the right shoots.

/** @import { Place } from "./types.js" */
import { byId } from "./dom.js";

const DEAD_ZONE_PIXELS = 12;

/** Whether a key is neither the browser's nor the door's. @param {KeyboardEvent} event */
export const isForGame = ({ ctrlKey, metaKey, altKey }) =>
  byId("door").hidden && !ctrlKey && !metaKey && !altKey;

/** @param {Record<string, (event: KeyboardEvent) => void>} actions by key code */
export function onShortcuts(actions) {
  addEventListener("keydown", (event) => {
    // The network panel's sliders keep the keys that move them.
    const slides = event.target instanceof Element && event.target.matches("#network [type=range]");
    if (!isForGame(event) || (slides && /^(Arrow|Home|End)/.test(event.code))) return;
    if (!Object.hasOwn(actions, event.code)) return;
    event.preventDefault();
    actions[event.code](event);
  });
}

export class Input {
  /** Key codes and mouse buttons that are down, and those pressed since the last reading. */
  #held = new Set();
  #tapped = new Set();
  /** @type {Place | undefined} */
  #mouse;
  #aim = 0;
  /** @type {Map<number, {walks: boolean, from: Place, to: Place}>} */
  #touches = new Map();

  constructor() {
    const stage = byId("stage");
    addEventListener("keydown", (event) => {
      if (!isForGame(event)) return;
      // A slider that has the focus keeps the arrow keys.
      if (event.code.startsWith("Arrow") && event.target !== document.body) return;
      if (event.code === "Space") event.preventDefault();
      if (!event.repeat) this.#press(event.code);
    });
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    addEventListener("blur", () => this.#held.clear());
    addEventListener("mousemove", ({ clientX, clientY }) => (this.#mouse = [clientX, clientY]));
    addEventListener("mouseup", ({ button }) => this.#held.delete(button));
    stage.addEventListener("mousedown", ({ button }) => this.#press(button));
    byId("board").addEventListener("pointerdown", () => this.#tapped.add("KeyE"));
    stage.addEventListener("contextmenu", (event) => event.preventDefault());
    for (const type of /** @type {const} */ ([
      "touchstart",
      "touchmove",
      "touchend",
      "touchcancel",
    ])) {
      stage.addEventListener(type, (event) => this.#follow(event), { passive: false });
    }
  }

  /** @param {string | number} control */
  #press(control) {
    this.#held.add(control);
    this.#tapped.add(control);
  }

  /** @param {TouchEvent} event */
  #follow(event) {
    event.preventDefault();
    const before = this.#touches;
    this.#touches = new Map();
    for (const { identifier, clientX, clientY } of event.targetTouches) {
      const from = before.get(identifier)?.from ?? [clientX, clientY];
      this.#touches.set(identifier, {
        walks: from[0] < innerWidth / 2,
        from,
        to: [clientX, clientY],
      });
    }
  }

  /** @param {Place} pawn where it is on the screen */
  read(pawn) {
    const isDown = (/** @type {(string | number)[]} */ ...controls) =>
      controls.some((control) => this.#held.has(control) || this.#tapped.has(control));
    let right = Number(isDown("KeyD", "ArrowRight")) - Number(isDown("KeyA", "ArrowLeft"));
    let up = Number(isDown("KeyW", "ArrowUp")) - Number(isDown("KeyS", "ArrowDown"));
    let fire = isDown(0);
    const launch = isDown(2, "Space");
    const board = this.#tapped.has("KeyE");
    this.#tapped.clear();
    if (this.#mouse) this.#aim = Math.atan2(pawn[1] - this.#mouse[1], this.#mouse[0] - pawn[0]);
    for (const { walks, from, to } of this.#touches.values()) {
      const [x, y] = [to[0] - from[0], from[1] - to[1]];
      if (Math.hypot(x, y) < DEAD_ZONE_PIXELS) continue;
      if (walks) [right, up] = [x, y];
      else [this.#aim, this.#mouse, fire] = [Math.atan2(y, x), undefined, true];
    }
    const length = Math.hypot(right, up) || 1;
    return { right: right / length, up: up / length, aim: this.#aim, fire, launch, board };
  }
}
