// The newest tab of a player is the one that plays.
//
// The server lets the last login win. That would be an older tab, if it was still reconnecting.

export class Tabs {
  #channel = new BroadcastChannel(`bunchwire ${location.pathname}`);
  /** @type {{name: string, since: number} | undefined} */
  #claim;

  /** @param {() => void} giveWay */
  constructor(giveWay) {
    this.#channel.onmessage = ({ data: { name, since } }) => {
      if (this.#claim && name === this.#claim.name && since > this.#claim.since) giveWay();
    };
  }

  /** @param {string} name */
  claim(name) {
    // The fraction settles a tie.
    this.#claim = { name, since: Date.now() + Math.random() };
    this.#channel.postMessage(this.#claim);
  }

  release() {
    this.#claim = undefined;
  }
}
