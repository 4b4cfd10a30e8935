// Starts the page, and runs the frames.

/** @import { Arena } from "./types.js" */
import { Player } from "./generated/play.js";
import { Hud } from "./hud.js";
import { Input } from "./input.js";
import { offerSkipping, showKillcam } from "./killcam.js";
import { Lookout } from "./lookout.js";
import { Session } from "./session.js";
import { Spectator } from "./spectator.js";
import { Stage } from "./stage.js";

/** The client runs at least this often, even when the browser draws rarely or not at all. */
const LONGEST_STEP_MS = 24;
const NO_CONTROLS = { right: 0, up: 0, aim: 0, fire: false, launch: false, board: false };

/** @param {Session} session */
function run(session) {
  /** @type {Arena} */
  const arena = JSON.parse(Player.arena());
  const [stage, input, hud] = [new Stage(arena), new Input(session), new Hud(session)];
  const followed = new URLSearchParams(location.search).get("Follow");
  const spectator = new Spectator(session, new Lookout(session, stage, arena.radius, followed));
  offerSkipping(() => session.player?.skip_killcam());

  let [lastStep, hadKillcam] = [performance.now(), false];
  const step = () => {
    const elapsed = (performance.now() - lastStep) / 1000;
    lastStep += elapsed * 1000;
    const frame = session.frame(session.watches ? NO_CONTROLS : input.read(stage.targetOnScreen));
    const progress = session.watches ? spectator.update(frame, elapsed) : undefined;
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

const session = new Session();
session.start().then(() => run(session));
