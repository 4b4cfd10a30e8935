// Asks the server again and again, and shows what it says.

/** @import { Choice, Status } from "./api.js" */
import { fetchStatus, fetchSurvey } from "./api.js";
import { showBandwidth, showTicks } from "./charts.js";
import { startConsole } from "./console.js";
import { byId, count, setText } from "./dom.js";
import { WorldMap } from "./map.js";
import { ReplayBar } from "./replay.js";
import { State } from "./state.js";
import { nameOf, onRowChosen, showActor, showChannels, showPlayers } from "./tables.js";

/** Rates are not taken over a longer gap between two answers, in seconds. */
const LONGEST_RATE = 5;

/** @type {Choice} */
const choice = {};
/** Until the user chooses something, the page shows any connected player. */
let hasChosen = false;
/** The chosen player's name, which outlasts the player. */
let chosenName = "";
const state = new State();
const [idField, nearby] = /** @type {[HTMLInputElement, HTMLSelectElement]} */ (
  ["actor-id", "nearby"].map(byId)
);
const map = new WorldMap(chooseActor);
const replayBar = new ReplayBar((error) => state.fail(error));

/** The newest status, and the last two of those a second apart, for rates. */
let /** @type {Status | undefined} */ latest;
let /** @type {Status[]} */ marks = [];

/**
 * Runs `step` for ever, except while the tab is hidden.
 * @param {number} pauseMs
 * @param {() => Promise<void>} step
 * @param {(failure: Error) => void} onFailure
 */
async function repeat(pauseMs, step, onFailure) {
  for (;;) {
    const pause = await step().then(
      () => pauseMs,
      (error) => (onFailure(error), 1000),
    );
    await new Promise((resolve) => setTimeout(resolve, pause));
    await new Promise(requestAnimationFrame);
  }
}

/** @param {number} [actor] @param {{id: number, label: string}[]} [others] all that are in its place */
function chooseActor(actor, others = []) {
  [choice.actor, hasChosen] = [actor, hasChosen || actor !== undefined];
  if (document.activeElement !== idField) idField.value = "";
  const options = others.map(({ id, label }, at) => {
    const text = `${label} (${at + 1} of ${count(others.length)} here)`;
    return new Option(text, String(id), false, id === actor);
  });
  nearby.replaceChildren(...options);
  nearby.hidden = others.length < 2;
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
  if (latest && status.run !== latest.run) return location.reload();
  latest = status;
  if (marks.length === 0 || status.uptime > marks[1].uptime + LONGEST_RATE)
    marks = [status, status];
  if (status.uptime >= marks[1].uptime + 1) {
    marks = [marks[1], status];
    showBandwidth(status, marks[0]);
  }
  chosenName = nameOf(status, asked.player) ?? chosenName;
  if (!hasChosen && !status.players.some(({ number }) => number === choice.player)) {
    choice.player = status.players.find(({ link }) => link)?.number;
  }
  state.hear(status);
  showSummary(status);
  showTicks(status);
  showPlayers(status, marks[0], choice);
  showChannels(status, asked, chosenName);
  showActor(status, asked, chosenName);
  if (status.replay) await replayBar.show(status.replay);
}

async function refreshMap() {
  const asked = { ...choice };
  const survey = await fetchSurvey(asked, map.area);
  if (latest) map.show(survey, latest, asked);
}

onRowChosen("players", (player) => ([choice.player, hasChosen] = [player, true]));
onRowChosen("channels", chooseActor);
nearby.addEventListener("change", () => (choice.actor = Number(nearby.value)));
idField.addEventListener("input", () =>
  chooseActor(Number(idField.value.match(/\d{1,15}/)) || undefined),
);
addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof HTMLInputElement && event.target.type !== "range";
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  byId("command").focus();
});
startConsole();
repeat(200, refreshStatus, (failure) => state.fail(failure));
repeat(60, refreshMap, ({ message }) => setText(byId("map-note"), `out of date: ${message}`));
