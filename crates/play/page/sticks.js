// A stick for each thumb. It comes to wherever the thumb lands in its half of the screen.

/** @import { Place } from "./types.js" */
import { byId } from "./dom.js";

const DEAD_ZONE_PIXELS = 12;
const THROW_PIXELS = 32;

/** The page shows the controls of whatever was used last. */
export function followDevice() {
  const use = (/** @type {boolean} */ isTouch) => document.body.classList.toggle("touch", isTouch);
  use(matchMedia("(pointer: coarse)").matches);
  addEventListener("pointerdown", ({ pointerType }) => use(pointerType !== "mouse"), true);
  // A phone's keyboard is only for the name.
  addEventListener("keydown", () => byId("door").hidden && use(false), true);
}

export class Stick {
  #base;
  /** @type {{id: number, from: Place, to: Place} | undefined} */
  #thumb;

  /** @param {string} id @param {(x: number) => boolean} isInHalf */
  constructor(id, isInHalf) {
    this.#base = byId(id);
    byId("stage").addEventListener("pointerdown", (event) => {
      const { pointerId, pointerType, clientX: x, clientY: y } = event;
      if (pointerType === "mouse" || this.#thumb || !isInHalf(x)) return;
      // Or a tap would be a mouse's click too.
      event.preventDefault();
      this.#thumb = { id: pointerId, from: [x, y], to: [x, y] };
      const { left, top, width, height } = this.#base.getBoundingClientRect();
      this.#base.style.translate = `${x - left - width / 2}px ${y - top - height / 2}px`;
      this.#draw();
    });
    addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
      if (pointerId !== this.#thumb?.id) return;
      this.#thumb.to = [clientX, clientY];
      this.#draw();
    });
    for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
      addEventListener(type, ({ pointerId }) => {
        if (pointerId !== this.#thumb?.id) return;
        [this.#thumb, this.#base.style.translate] = [undefined, ""];
        this.#draw();
      });
    }
  }

  /** In pixels to the right and up, unless it is at rest. @returns {Place | undefined} */
  get push() {
    if (!this.#thumb) return undefined;
    const { from, to } = this.#thumb;
    const [x, y] = [to[0] - from[0], from[1] - to[1]];
    return Math.hypot(x, y) < DEAD_ZONE_PIXELS ? undefined : [x, y];
  }

  #draw() {
    const [x, y] = this.push ?? [0, 0];
    const share = Math.min(1, THROW_PIXELS / Math.hypot(x, y));
    this.#base.style.setProperty("--knob", `${x * share}px ${-y * share}px`);
    this.#base.classList.toggle("held", Boolean(this.#thumb));
  }
}
