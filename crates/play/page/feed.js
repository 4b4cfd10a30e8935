// The lines of news: kills, warnings, and what has become of the player's pawn.

/** @import { Effect } from "./types.js" */
import { byId, element } from "./dom.js";
import { colourOf } from "./pen.js";

const KILL_LINES = 4;
const KILL_MS = 6000;
const NOTE_MS = 12_000;

/** @param {HTMLElement} item @param {number} ms */
function post(item, ms) {
  byId("feed").append(item);
  setTimeout(() => item.remove(), ms);
}

/** Kills do not push it out. @param {string} text */
export function announce(text) {
  const notes = byId("feed").querySelectorAll(".note");
  if (notes.length > 1) notes[0].remove();
  post(Object.assign(element("li", text), { className: "note" }), NOTE_MS);
}

/** @param {Effect} effect @param {number} [me] */
export function announceKill(effect, me) {
  if (effect.type !== "kill") return;
  const [killer, victim] = effect.characters.map((id, at) => {
    const tag = element("bdi", at ? effect.victim : effect.killer);
    tag.style.color = colourOf({ id, isMe: id === me });
    return tag;
  });
  const kills = byId("feed").querySelectorAll("li:not(.note)");
  if (kills.length >= KILL_LINES) kills[0].remove();
  const item = element("li", "");
  item.append(killer, " got ", victim);
  post(item, KILL_MS);
}

/** Tells a player who has come back what the server kept. A resumed player may yet have lost its pawn. */
export class PawnNews {
  /** Whether the player was resumed, from joining until its pawn is seen. @type {boolean | undefined} */
  #resumed;
  /** By name. The tab's storage has them too, for a reload. @type {Map<string, number>} */
  #pawns = new Map();

  /** @param {boolean} resumed */
  onJoined(resumed) {
    this.#resumed = resumed;
  }

  /** @param {string} name @param {number} pawn */
  see(name, pawn) {
    if (this.#resumed === undefined && this.#pawns.get(name) === pawn) return;
    const [resumed, before] = [this.#resumed ?? true, this.#swap(name, pawn)];
    this.#resumed = undefined;
    if (!before) {
      if (resumed) announce("Welcome back");
    } else if (!resumed) {
      announce("The server has not kept your pawn or your score. You start again.");
    } else if (before === pawn) {
      announce("You are back in your pawn, with your score");
    } else {
      announce("Your pawn is gone, and your score with it. You have a new one.");
    }
  }

  /** Notes a pawn, and gives the one before. @param {string} name @param {number} pawn */
  #swap(name, pawn) {
    const item = `bunchwire/pawns${location.pathname}/${name}`;
    let before = this.#pawns.get(name);
    this.#pawns.set(name, pawn);
    try {
      before ??= Number(sessionStorage.getItem(item));
      sessionStorage.setItem(item, String(pawn));
    } catch {
      // A browser that keeps nothing makes a new player at each reload anyway.
    }
    return before;
  }
}
