// A replay's time in each frame. The server tells it only four times a second.

/** @import { Playhead } from "./types.js" */

/** The seconds for which the time runs on without news. */
const COASTING = 0.3;
/** A playhead that is this many seconds ahead of where it should be has jumped. */
const LEAP = 0.5;

/** As in 1:05.3. @param {number} seconds */
export function timeText(seconds) {
  const tenths = Math.floor(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

export class ReplayClock {
  /** @type {Playhead | undefined} */
  #told;
  #seconds = 0;

  get seconds() {
    return this.#seconds;
  }

  /**
   * Says how much of the match has `passed` for the effects, and whether it has jumped instead.
   * @param {Playhead} playhead
   * @param {number} elapsed real seconds since the last call
   */
  advance(playhead, elapsed) {
    const { seconds, duration, speed, isPaused, isAtEnd } = playhead;
    const before = this.#told ?? playhead;
    const [moved, ahead] = [seconds - before.seconds, seconds - this.#seconds];
    const hasJumped = moved < 0 || (moved > 0 && ahead > LEAP * Math.max(speed, 1));
    const stepped = before.isPaused && !hasJumped ? moved : 0;
    const passed = isPaused ? stepped : elapsed * speed;
    const coasted = Math.min(this.#seconds + passed, seconds + COASTING * speed, duration);
    this.#seconds = moved || isPaused || isAtEnd || !this.#told ? seconds : coasted;
    this.#told = playhead;
    return { passed, hasJumped };
  }
}
