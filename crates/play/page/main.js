// Joins the server that served this page, and runs the frames.

/** @import { Arena, Frame } from "./types.js" */
import { showDoor } from "./door.js";
import init, { Player } from "./generated/play.js";
import { Hud } from "./hud.js";
import { Input } from "./input.js";
import { offerSkipping, showKillcam } from "./killcam.js";
import { Lookout } from "./lookout.js";
import { Spectator } from "./spectator.js";
import { Stage } from "./stage.js";

/** The client runs at least this often, even when the browser draws rarely or not at all. */
const LONGEST_STEP_MS = 24;
const NO_CONTROLS = { right: 0, up: 0, aim: 0, fire: false, launch: false, board: false };

async function start() {
  const options = new URLSearchParams(location.search);
  const terms = await fetch("play/terms.json").then((it) => it.text());
  const isReplay = JSON.parse(terms).is_replay;
  const watches = isReplay || !/^(0|false)$/i.test(options.get("SpectatorOnly") ?? "0");
  document.body.classList.toggle("replay", isReplay);
  document.body.classList.toggle("watching", watches);
  if (watches && !options.get("PlayerName")) options.set("PlayerName", "Spectator");
  if (!options.get("PlayerName")) return showDoor("");

  await init();
  const socket = new URL("socket", location.href).href.replace(/^http/, "ws");
  const player = new Player(socket, terms, [...options].flat());
  /** @type {Arena} */
  const arena = JSON.parse(Player.arena());
  const stage = new Stage(arena);
  if (!watches) return run(player, stage, { input: new Input() });
  const lookout = new Lookout(player, stage, arena.radius, options.get("Follow"));
  run(player, stage, { spectator: new Spectator(player, lookout) });
}

/** @param {Player} player @param {Stage} stage @param {{input?: Input, spectator?: Spectator}} role */
function run(player, stage, { input, spectator }) {
  const hud = new Hud((lag, loss) => player.emulate(lag, loss));
  offerSkipping(() => player.skip_killcam());

  let [lastStep, hadKillcam] = [performance.now(), false];
  const step = () => {
    const elapsed = (performance.now() - lastStep) / 1000;
    lastStep += elapsed * 1000;
    const { right, up, aim, fire, launch, board } =
      input?.read(stage.targetOnScreen) ?? NO_CONTROLS;
    /** @type {Frame} */
    const frame = JSON.parse(player.frame(right, up, aim, fire, launch, board));
    const progress = spectator?.update(frame, elapsed);
    if (progress?.hasJumped) hud.clearFeed();
    if (progress?.hasJumped || hadKillcam !== Boolean(frame.killcam)) stage.cut();
    hadKillcam = Boolean(frame.killcam);
    hud.show(frame);
    showKillcam(frame);
    const scene = frame.killcam ?? frame;
    if (!document.hidden) stage.ignite(scene, progress?.passed ?? elapsed);
    return scene;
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

start().catch((error) => showDoor(error.message));
