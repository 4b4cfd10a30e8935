// What the WebAssembly client gives the page, as src/frame.rs and src/watching.rs write it.
// Places are metres, y up.

/** @typedef {[x: number, y: number]} Place */

/**
 * @typedef {object} Arena
 * @property {number} radius
 * @property {number} bodyRadius
 * @property {number} carRadius
 * @property {number} ballRadius
 * @property {number} blastRadius
 * @property {number} cullDistance
 * @property {{position: Place, radius: number}[]} pillars
 */

/**
 * @typedef {object} Figure
 * @property {number} id
 * @property {string} name
 * @property {Place} position
 * @property {number} yaw
 * @property {number} health 1 is full
 * @property {boolean} isMe
 * @property {number} respawnIn seconds, or 0 while it is alive
 */

/** @typedef {{id: number, position: Place, heading: number}} Prop */

/** @typedef {{right: number, up: number, aim: number, fire: boolean, launch: boolean, board: boolean}} Controls */

/**
 * @typedef {{type: "beam", from: Place, to: Place, isMine: boolean}
 *   | {type: "hit", position: Place, isMine: boolean, isMe: boolean}
 *   | {type: "burst", position: Place}
 *   | {type: "kill", killer: string, victim: string, characters: number[]}
 *   | {type: "taken", position: Place, kind: "point" | "health"}} Effect
 */

/**
 * @typedef {{type: "joined", resumed: boolean}
 *   | {type: "closed", reason: string, detail: string}
 *   | {type: "reconnecting"}
 *   | {type: "warning", text: string}
 *   | {type: "opening" | "closing", index: number}} Notice
 */

/**
 * @typedef {object} Frame
 * @property {Notice[]} notices
 * @property {Frame | null} [killcam] what to draw instead
 * @property {Figure[]} figures
 * @property {number?} focus the figure that the camera follows
 * @property {{position: Place, heading: number, isMine: boolean}[]} rockets
 * @property {Prop[]} cars
 * @property {Prop[]} balls
 * @property {"in" | "out" | null} door what the player can do with a car now
 * @property {{id: number, position: Place, kind: "point" | "health"}[]} pickups
 * @property {{id: number, position: Place, label: string}[]} crates
 * @property {{id: number, name: string, points: number, deaths: number, isBot: boolean, isConnected: boolean}[]} scores
 * @property {Effect[]} effects
 * @property {number} corrections
 * @property {number} delayMs
 * @property {{round_trip_ms: number?, loss: number, packets_received: number, bytes_received: number}?} traffic
 * @property {{index: number, carries: string, actor: number?, state: string}[]} channels
 */

/**
 * @typedef {object} Playhead
 * @property {number} seconds
 * @property {number} duration
 * @property {number} speed
 * @property {boolean} isPaused
 * @property {boolean} isAtEnd
 * @property {boolean} isBroadcast
 */

/**
 * @typedef {object} Watching
 * @property {{id: number, name: string}[]} players
 * @property {number?} watched one of those
 * @property {Playhead?} playhead
 * @property {number} markCount
 */

/** @typedef {{seconds: number, name: string}} Mark */

export {};
