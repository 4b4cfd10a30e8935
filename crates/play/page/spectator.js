// The panel of one who only watches: a live match, a replay or a broadcast.

/** @import { Lookout } from "./lookout.js" */
/** @import { Session } from "./session.js" */
/** @import { Frame, Watching } from "./types.js" */
import { setText } from "./dom.js";
import { Transport } from "./transport.js";

export class Spectator {
  #session;
  #lookout;
  /** @type {Transport | undefined} */
  #transport;

  /** @param {Session} session @param {Lookout} lookout */
  constructor(session, lookout) {
    this.#session = session;
    this.#lookout = lookout;
  }

  /**
   * Says how much of the match has passed, and whether it has jumped.
   * @param {Frame} frame
   * @param {number} elapsed real seconds
   */
  update(frame, elapsed) {
    const { player } = this.#session;
    if (!player) return { passed: elapsed, hasJumped: false };
    /** @type {Watching} */
    const watching = JSON.parse(player.watching());
    const { playhead, markCount } = watching;
    if (frame.notices.some(({ type }) => type === "joined")) this.#lookout.onJoined();
    this.#lookout.update(watching, elapsed);
    if (!playhead) return { passed: elapsed, hasJumped: false };
    setText("programme", playhead.isBroadcast ? "Broadcast" : "Replay");
    this.#transport ??= new Transport(this.#session);
    return this.#transport.show(playhead, markCount, elapsed);
  }
}
