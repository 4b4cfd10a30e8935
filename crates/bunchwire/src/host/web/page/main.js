// Asks the server again and again, and shows what it says.

/** @import { Choice, Status } from "./api.js" */
import { fetchStatus, fetchSurvey } from "./api.js";
import { showBandwidth, showTicks } from "./charts.js";
import { startConsole } from "./console.js";
import { byId, count, setText } from "./dom.js";
import { WorldMap } from "./map.js";
import { ReplayBar } from "./replay.js";
import { onRowChosen, showActor, showChannels, showPlayers } from "./tables.js";

/** @type {Choice} */
const choice = {};
const map = new WorldMap((actor) => (choice.actor = actor));
const replayBar = new ReplayBar((error) => showState(error.message));

/** The newest status, and the last two of those a second apart, for rates. */
let /** @type {Status | undefined} */ latest;
let /** @type {Status[]} */ marks = [];

/**
 * Runs `step` for ever, except while the tab is hidden.
 * @param {number} pauseMs
 * @param {() => Promise<void>} step
 */
async function repeat(pauseMs, step) {
  for (;;) {
    const failure = await step().then(
      () => undefined,
      (/** @type {Error} */ error) => error,
    );
    if (failure) showState(failure.message);
    await new Promise((resolve) => setTimeout(resolve, failure ? 1000 : pauseMs));
    await new Promise(requestAnimationFrame);
  }
}

/** @param {string} state @param {string} [className] */
function showState(state, className = "") {
  setText(byId("state"), state);
  byId("state").className = className;
}

/** @param {Status} status */
function showSummary({ map, sealed, tick_rate, uptime, actors }) {
  const [hours, minutes] = [Math.floor(uptime / 3600), Math.floor(uptime / 60) % 60];
  const up = `up ${hours ? `${hours} h ` : ""}${minutes} min`;
  const pace = `${Math.round(tick_rate)} ticks a second`;
  const facts = [map, sealed ? "sealed" : "not sealed", pace, up];
  setText(byId("about"), facts.filter(Boolean).join(" · "));
  setText(byId("total-actors"), count(actors));
}

async function refreshStatus() {
  const asked = { ...choice };
  const status = await fetchStatus(asked);
  const hasRestarted = latest && status.uptime < latest.uptime;
  if (hasRestarted) return location.reload();
  latest = status;
  if (marks.length === 0) marks = [status, status];
  if (status.uptime >= marks[1].uptime + 1) {
    marks = [marks[1], status];
    showBandwidth(status, marks[0]);
  }
  if (!status.players.some(({ number }) => number === choice.player)) {
    choice.player = status.players.find(({ link }) => link)?.number;
  }
  if (status.replay) showState(status.replay.broadcast ? "broadcast" : "replay", "recorded");
  else showState("live", "live");
  showSummary(status);
  showTicks(status);
  showPlayers(status, marks[0], choice);
  showChannels(status, asked);
  showActor(status, asked);
  if (status.replay) await replayBar.show(status.replay);
}

async function refreshMap() {
  const asked = { ...choice };
  const survey = await fetchSurvey(asked, map.area);
  if (latest) map.show(survey, latest, asked);
}

onRowChosen("players", (player) => (choice.player = player));
onRowChosen("channels", (actor) => (choice.actor = actor));
startConsole();
repeat(200, refreshStatus);
repeat(60, refreshMap);
