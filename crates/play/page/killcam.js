// The frame round a killcam, and the ways to skip it.

/** @import { Frame } from "./types.js" */
import { byId, setText } from "./dom.js";
import { onShortcuts } from "./keys.js";
import { colourOf } from "./pen.js";

/** @param {() => void} skip */
export function offerSkipping(skip) {
  byId("skip").addEventListener("click", skip);
  // Not a trigger, which the victim is likely to be pressing still.
  onShortcuts({ Escape: skip });
}

/** @param {Frame} frame */
export function showKillcam({ killcam, figures }) {
  byId("killcam").hidden = !killcam;
  if (!killcam) return;
  const killer = killcam.figures.find(({ id }) => id === killcam.focus);
  setText("killer", killer?.name ?? "");
  if (killer) byId("killer").style.color = colourOf(killer);
  setText("respawn", `Back in ${figures.find(({ isMe }) => isMe)?.respawnIn || 1}`);
}
