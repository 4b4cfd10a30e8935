// The panel of one who only watches: a live match, a replay or a broadcast.

/** @import { Player } from "./generated/play.js" */
/** @import { Lookout } from "./lookout.js" */
/** @import { Frame, Watching } from "./types.js" */
import { byId, setText } from "./dom.js";
import { Transport } from "./transport.js";

export class Spectator {
  #player;
  #lookout;
  /** @type {Transport | undefined} */
  #transport;

  /** @param {Player} player @param {Lookout} lookout */
  constructor(player, lookout) {
    this.#player = player;
    this.#lookout = lookout;
    byId("deck").hidden = false;
  }

  /**
   * Says how much of the match has passed, and whether it has jumped.
   * @param {Frame} frame
   * @param {number} elapsed real seconds
   */
  update(frame, elapsed) {
    /** @type {Watching} */
    const watching = JSON.parse(this.#player.watching());
    const { playhead, markCount } = watching;
    if (frame.notices.some(({ type }) => type === "joined")) this.#lookout.onJoined();
    this.#lookout.update(watching, elapsed);
    if (!playhead) return { passed: elapsed, hasJumped: false };
    setText("programme", playhead.isBroadcast ? "Broadcast" : "Replay");
    this.#transport ??= new Transport(this.#player);
    return this.#transport.show(playhead, markCount, elapsed);
  }
}
