// Whether what the page shows is current, and what to do if it is not.

/** @import { Failure, Status } from "./api.js" */
import { byId, setText } from "./dom.js";

/** A frozen server leaves a request open, so only the clock can tell. */
const STALE_MS = 2000;

/** By HTTP status. @type {Record<number, string>} */
const ADVICE = {
  401: "It has a new token: open the link that it printed, or enter the token here. A token that you set outlasts a restart.",
  503: "Its game may be stuck, or stopped in a debugger.",
};
const USUAL_ADVICE = "Check that it runs and can be reached. This page keeps trying.";

export class State {
  /** @type {{status: Status, at: number} | undefined} */
  #heard;
  /** @type {(Error & Partial<Failure>) | undefined} */
  #failure;

  constructor() {
    setInterval(() => this.#show(), STALE_MS / 4);
    document.addEventListener("visibilitychange", () => this.#show());
  }

  /** @param {Status} status */
  hear(status) {
    [this.#heard, this.#failure] = [{ status, at: Date.now() }, undefined];
    this.#show();
  }

  /** @param {Error & Partial<Failure>} failure */
  fail(failure) {
    this.#failure = failure;
    this.#show();
  }

  #show() {
    const [heard, failure] = [this.#heard, this.#failure];
    const isStale = Boolean(failure || (heard && Date.now() - heard.at > STALE_MS));
    document.body.classList.toggle("stale", isStale);
    byId("unlock").hidden = failure?.status !== 401;
    if (isStale) {
      const time = heard && new Date(heard.at).toLocaleTimeString();
      const age = time ? `All that is shown is from ${time}. ` : "";
      for (const total of document.querySelectorAll("header dd")) setText(total, "–");
      const advice = ADVICE[failure?.status ?? 0] ?? USUAL_ADVICE;
      say(failure?.message ?? "the server is not answering", "", `${advice} ${age}`.trim());
    } else if (heard) {
      const { replay, drain } = heard.status;
      if (drain !== null) {
        const end = `It quits once the last has gone, or in ${Math.ceil(drain)} s.`;
        say("draining", "notable", `The server takes no new players. ${end}`);
      } else if (replay) say(replay.broadcast ? "broadcast" : "replay", "notable");
      else say("live", "live");
    }
  }
}

/** @param {string} state @param {string} className */
function say(state, className, advice = "") {
  setText(byId("state"), state);
  setText(byId("advice"), advice);
  [byId("state").className, byId("notice").hidden] = [className, !advice];
}
