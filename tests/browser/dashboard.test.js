import assert from "node:assert/strict";
import test from "node:test";
import { newPage, screenshot, shown, until, watchLabels } from "./harness.js";
import { replay, serve } from "./server.js";

async function type(page, line) {
  await page.fill("#command", line);
  await page.press("#command", "Enter");
}

test("the token opens the dashboard, which follows a match", async (t) => {
  const [server, page] = await Promise.all([serve(t, "--match"), newPage(t)]);
  server.bots("3");
  const [ann, bob] = [server.client("Ann"), server.client("Bob")];
  await Promise.all([ann.event("joined"), bob.event("joined")]);
  await bob.ask("quit");
  await server.ask("net player=Ann PktLag=130 PktLoss=5");

  assert.equal((await page.goto(`http://${server.http}/`)).status(), 401);
  await page.fill("#token", server.token);
  await page.press("#token", "Enter");
  await shown(page, "#players tr", /Bob\s*kept/);
  await shown(page, "#players tr", /Ann\s*UDP\s*[1-9]\d\d ms/);
  await shown(page, "#rates li", /Character [1-9]/);
  await shown(page, "#total-tick", /\d [µm]s/);

  await page.getByRole("cell", { name: "Ann" }).click();
  await shown(page, "#channels-note", "to Ann");
  await page.locator("#channels tr", { hasText: "PlayerController" }).click();
  await shown(page, "#why", "the player owns it");
  await type(page, "players");
  await shown(page, "#log pre", /Bob +kept/);
  await screenshot(page, "dashboard");

  await type(page, "quit");
  assert.deepEqual(await server.exit, [0, null]);
  await shown(page, "#state", "cannot be reached");
});

test("a click on the map says why the player lacks an actor, and zooming narrows the view", async (t) => {
  const [server, page] = await Promise.all([serve(t), newPage(t)]);
  await server.client("Ann").event("joined");
  for (const x of [-2000, 1000, 4000])
    await server.ask(`spawn Crate position=[${x},0,0] label=at${x}`);
  await page.goto(server.dashboard);
  await shown(page, "#map-note", "4 in view, 1 of them replicated to Ann");

  await page.click("#map");
  await shown(page, "#properties", "at1000");
  await shown(page, "#why", "beyond its cull distance");
  await page.mouse.wheel(0, -2000);
  await shown(page, "#map-note", "1 in view");
  await page.click("#fit");
  await shown(page, "#map-note", "4 in view");
});

test("a full connection shows what waits and why", async (t) => {
  const [server, page] = await Promise.all([serve(t, "--set", "MaxClientRate=2000"), newPage(t)]);
  await server.client("Ann").event("joined");
  for (let count = 0; count < 400; count++) await server.ask(`spawn Crate label=${"x".repeat(60)}`);
  await page.goto(server.dashboard);
  await shown(page, "#players tr", /Ann.*cap/s);
  await shown(page, "#wait", /at its cap of 2000 bytes a second; waiting spawns: \d+/);
  await type(page, "stat net");
  await shown(page, "#log pre", /2000 \(cap\).*Ann: full for/s);
});

test("markup in names and properties stays text", async (t) => {
  const markup = "<img src=x onerror=alert(1)>";
  const [server, page] = await Promise.all([serve(t), newPage(t)]);
  await server.client(markup).event("joined");
  await server.ask(`spawn Crate label="${markup}"`);
  await page.goto(server.dashboard);
  await page.locator("#channels tr", { hasText: "Crate" }).click();
  await type(page, "players");
  for (const place of ["#players", "#channels-note", "#map-note", "#properties", "#log"]) {
    await until(`text in ${place}`, async () => (await page.textContent(place)).includes(markup));
  }
  assert.equal(await page.locator("img").count(), 0);
});

test("another game's replay moves on the map, and is paused and scrubbed", async (t) => {
  // crates/cli/tests/web/replays.rs records it.
  const file = `${import.meta.dirname}/heroes.replay`;
  const [server, page] = await Promise.all([replay(t, file), newPage(t)]);
  const labelled = await watchLabels(page, "map");
  const annIs = (where, isThere) =>
    until(`Ann to be ${where}`, async () => isThere((await labelled("Ann"))?.[0]));
  await page.goto(server.dashboard);
  await shown(page, "#state", "replay");
  await shown(page, "#census", "Hero 3");
  await shown(page, "#about", "30 ticks a second");

  await page.click("#pause");
  await server.reaches("a pause", (it) => it.paused);
  await page.fill("#scrub", "0");
  await annIs("at the start", (x) => x < 0.3);
  await page.getByTitle("halfway").click();
  await annIs("halfway", (x) => Math.abs(x - 0.5) < 0.01);
  await shown(page, "#clock", /^0:0(5.0|4.9) /);
  const { tick } = await server.playhead();
  await page.click("#step");
  await server.reaches("a step", (it) => it.tick === tick + 1);

  await page.selectOption("#speed", "2");
  await server.reaches("another speed", (it) => it.speed === 2);
  await page.getByRole("button", { name: "Play" }).click();
  await annIs("at the end", (x) => x > 0.7);
  await shown(page, "#last-mark", "<img src=x onerror=alert(1)>");
  assert.equal(await page.locator("img").count(), 0);
  await screenshot(page, "dashboard-replay");
});
