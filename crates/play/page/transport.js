// A replay's scrub bar and buttons. They move the server's playhead, which all spectators share.

/** @import { Session } from "./session.js" */
/** @import { Playhead } from "./types.js" */
import { ReplayClock, timeText } from "./clock.js";
import { byId, inputOf, selectOf, setText } from "./dom.js";
import { onShortcuts } from "./keys.js";
import { Marks } from "./marks.js";

const SKIP_SECONDS = 5;
/** For this long after a seek, the bar shows its goal, which the server may not have reached yet. */
const SETTLING_MS = 300;

export class Transport {
  #clock = new ReplayClock();
  #session;
  #marks;
  /** @type {Playhead | undefined} */
  #playhead;
  #goal = { seconds: 0, until: 0 };
  #isHeld = false;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.#marks = new Marks(session, (seconds) => this.#seek(seconds));
    const [scrub, speed] = [inputOf("scrub"), selectOf("speed")];
    for (const [id, act] of Object.entries({
      pause: () => session.player?.pause(!this.#playhead?.isPaused),
      back: () => session.player?.step(true),
      step: () => session.player?.step(false),
      previous: () => this.#marks.goToPrevious(this.#seconds),
      next: () => this.#marks.goToNext(this.#seconds),
    })) {
      byId(id).addEventListener("click", act);
    }
    speed.addEventListener("change", () => session.player?.speed(Number(speed.value)));
    scrub.addEventListener("input", () => this.#seek(scrub.valueAsNumber));
    scrub.addEventListener("pointerdown", () => (this.#isHeld = true));
    for (const type of ["pointerup", "pointercancel"])
      addEventListener(type, () => (this.#isHeld = false));
    onShortcuts({
      Space: () => byId("pause").click(),
      Comma: () => byId("back").click(),
      Period: () => byId("step").click(),
      BracketLeft: () => byId("previous").click(),
      BracketRight: () => byId("next").click(),
      ArrowLeft: () => this.#seek(this.#seconds - SKIP_SECONDS),
      ArrowRight: () => this.#seek(this.#seconds + SKIP_SECONDS),
      Home: () => this.#seek(0),
      End: () => this.#seek(Infinity),
      Minus: () => this.#shiftSpeed(-1),
      Equal: () => this.#shiftSpeed(1),
    });
  }

  get #seconds() {
    return performance.now() < this.#goal.until ? this.#goal.seconds : this.#clock.seconds;
  }

  /** @param {number} wanted */
  #seek(wanted) {
    if (!this.#playhead || this.#playhead.isBroadcast) return;
    const seconds = Math.max(0, Math.min(wanted, this.#playhead.duration));
    this.#goal = { seconds, until: performance.now() + SETTLING_MS };
    // Rounding must not leave the end one tick away.
    this.#session.player?.seek(seconds + 1e-4);
  }

  /** @param {number} by places on the list */
  #shiftSpeed(by) {
    const { options, selectedIndex } = selectOf("speed");
    const option = options[selectedIndex + by];
    if (option && !this.#playhead?.isBroadcast) this.#session.player?.speed(Number(option.value));
  }

  /** @param {Playhead} playhead @param {number} markCount @param {number} elapsed real seconds */
  show(playhead, markCount, elapsed) {
    const { duration, speed, isPaused, isBroadcast } = playhead;
    const progress = this.#clock.advance(playhead, elapsed);
    if (speed !== this.#playhead?.speed) showSpeed(speed);
    this.#playhead = playhead;

    for (const id of ["track", "buttons"]) {
      Object.assign(byId(id), { hidden: false, disabled: isBroadcast });
    }
    byId("replay-keys").hidden = isBroadcast;
    byId("pause").ariaLabel = isPaused ? "Play" : "Pause";
    setText("time", `${timeText(this.#seconds)} / ${timeText(duration)}`);
    const scrub = inputOf("scrub");
    [scrub.max, scrub.ariaValueText] = [String(duration), timeText(this.#seconds)];
    if (!this.#isHeld) scrub.valueAsNumber = this.#seconds;
    this.#marks.show(markCount, this.#clock.seconds, duration);
    return progress;
  }
}

/** The server's console can set one that is not on the list. @param {number} speed */
function showSpeed(speed) {
  const [list, value] = [selectOf("speed"), String(Number(speed.toPrecision(3)))];
  const above = [...list.options].find((option) => Number(option.value) >= Number(value));
  if (above?.value !== value) list.add(new Option(`${value}×`, value), above);
  list.value = value;
}
