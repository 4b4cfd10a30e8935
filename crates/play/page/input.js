// A player's controls: keyboard, mouse and touch.

/** @import { Session } from "./session.js" */
/** @import { Controls, Place } from "./types.js" */
import { byId } from "./dom.js";
import { Held } from "./keys.js";
import { Stick, followDevice } from "./sticks.js";

const WAYS = {
  right: ["KeyD", "ArrowRight"],
  left: ["KeyA", "ArrowLeft"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
};

export class Input {
  #held;
  /** @type {Place | undefined} */
  #mouse;
  #aim = 0;
  #walker = new Stick("move", (x) => x < innerWidth / 2);
  #aimer = new Stick("aim", (x) => x >= innerWidth / 2);

  /** @param {Session} session */
  constructor(session) {
    const codes = [...Object.values(WAYS).flat(), "Space", "KeyE"];
    const [stage, held] = [byId("stage"), new Held(codes, () => !session.watches)];
    this.#held = held;
    followDevice();
    addEventListener("pointermove", ({ pointerType, clientX, clientY }) => {
      if (pointerType === "mouse") this.#mouse = [clientX, clientY];
    });
    stage.addEventListener("mousedown", ({ button }) => held.press(`Mouse${button}`));
    addEventListener("mouseup", ({ button }) => held.release(`Mouse${button}`));
    byId("hud").addEventListener("contextmenu", (event) => event.preventDefault());
    stage.addEventListener("contextmenu", (event) => event.preventDefault());
    // Not on a click, which a second finger does not make.
    for (const [id, code] of Object.entries({ board: "KeyE", rocket: "Space" })) {
      byId(id).addEventListener("pointerdown", () => held.press(code));
      for (const type of ["pointerup", "pointerleave"])
        byId(id).addEventListener(type, () => held.release(code));
    }
  }

  /** @param {Place} pawn where it is on the screen @returns {Controls} */
  read(pawn) {
    const { active, tapped } = this.#held.read();
    const way = (/** @type {string[]} */ codes) => Number(codes.some((it) => active.has(it)));
    const keys = [way(WAYS.right) - way(WAYS.left), way(WAYS.up) - way(WAYS.down)];
    const [[right, up], aimed] = [this.#walker.push ?? keys, this.#aimer.push];
    if (aimed) [this.#aim, this.#mouse] = [Math.atan2(aimed[1], aimed[0]), undefined];
    if (this.#mouse) this.#aim = Math.atan2(pawn[1] - this.#mouse[1], this.#mouse[0] - pawn[0]);
    const length = Math.hypot(right, up) || 1;
    return {
      right: right / length,
      up: up / length,
      aim: this.#aim,
      fire: active.has("Mouse0") || Boolean(aimed),
      launch: active.has("Mouse2") || active.has("Space"),
      board: tapped.has("KeyE"),
    };
  }
}
