import assert from "node:assert/strict";
import test from "node:test";
import { newPage, screenshot, shown, until } from "./harness.js";
import { serve } from "./server.js";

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
