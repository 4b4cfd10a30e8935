// Joins the server that served this page, and runs the frames.

/** @import { Arena, Frame } from "./types.js" */
import init, { Player } from "./generated/play.js";
import { Hud, showDoor } from "./hud.js";
import { Input } from "./input.js";
import { Stage } from "./stage.js";

/** The client runs at least this often, even when the browser draws rarely or not at all. */
const LONGEST_STEP_MS = 24;

/** @param {URLSearchParams} options */
async function play(options) {
  const [terms] = await Promise.all([fetch("play/terms.json").then((it) => it.text()), init()]);
  const socket = new URL("socket", location.href).href.replace(/^http/, "ws");
  const player = new Player(socket, terms, [...options].flat());
  /** @type {Arena} */
  const arena = JSON.parse(Player.arena());
  const [input, stage] = [new Input(), new Stage(arena)];
  const hud = new Hud((lag, loss) => player.emulate(lag, loss));

  let lastStep = 0;
  const step = () => {
    const { right, up, aim, fire, launch, board } = input.read(stage.pawnOnScreen);
    /** @type {Frame} */
    const frame = JSON.parse(player.frame(right, up, aim, fire, launch, board));
    hud.show(frame);
    if (!document.hidden) stage.ignite(frame);
    lastStep = performance.now();
    return frame;
  };
  const draw = () => {
    stage.draw(step(), hud.wantsOverlay);
    requestAnimationFrame(draw);
  };
  requestAnimationFrame(draw);
  new Worker("play/metronome.js").onmessage = () => {
    if (performance.now() - lastStep > LONGEST_STEP_MS) step();
  };
}

const options = new URLSearchParams(location.search);
if (options.get("PlayerName")) play(options).catch((error) => showDoor(error.message));
else showDoor("");
