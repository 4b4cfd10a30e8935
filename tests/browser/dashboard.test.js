import assert from "node:assert/strict";
import test from "node:test";
import { SCREENS, illegible, newPage, overprinted, screenshot } from "./harness.js";
import { shown, tabTo, until, watchLabels } from "./harness.js";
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

  assert.equal((await page.goto(`${server.site}/`)).status(), 401);
  assert.ok(await page.isHidden("[role=alert]"));
  await page.fill("#token", "a guess");
  await page.press("#token", "Enter");
  await shown(page, "[role=alert]", "token is wrong");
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
  const spawn = () => server.ask(`spawn Crate label=${"x".repeat(60)}`);
  // At that rate they take minutes, so some still wait whenever the page looks.
  await Promise.all(Array.from({ length: 2000 }, spawn));
  await page.goto(server.dashboard);
  await shown(page, "#players tr", /Ann.*cap/s);
  await shown(page, "#wait", /at its cap of 2000 bytes a second; waiting spawns: \d+/);
  await until("the waiting actors to be told apart", async () => {
    const note = await page.textContent("#map-note");
    const [all, replicated, waiting] = (note.replaceAll(",", "").match(/\d+/g) ?? []).map(Number);
    return /waiting/.test(note) && replicated + waiting === all;
  });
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

test("nothing old is shown as current", async (t) => {
  const [server, page] = await Promise.all([
    serve(t, "--set", "ConnectionTimeout=600"),
    newPage(t),
  ]);
  const ann = server.client("Ann", "--set", "ConnectionTimeout=600");
  await page.goto(server.dashboard);
  const isHeard = () => shown(page, "#players tr", /Ann\s*UDP\s*\d+ ms/);

  await t.test("a silent player has no round trip and no loss", async () => {
    await isHeard();
    const thaw = ann.freeze();
    await shown(page, "#players tr", /Ann\s*silent \d+ s\s*–\s*–/);
    thaw();
    await isHeard();
  });

  await t.test("a frozen server is not live", async () => {
    const thaw = server.freeze();
    await shown(page, "#state", "not answering");
    await shown(page, "#advice", "All that is shown is from");
    assert.equal(await page.textContent("#total-players"), "–");
    await screenshot(page, "dashboard-frozen");
    thaw();
    await shown(page, "#state", "live");
  });

  await t.test("a drain is shown", async () => {
    await server.ask("drain 500");
    await shown(page, "#state", "draining");
    await shown(page, "#advice", /no new players.* in [45]\d\d s/);
  });

  await t.test("after a restart, the page takes the new token", async () => {
    await server.kill();
    const next = await server.succeed();
    await shown(page, "#state", "restarted");
    await shown(page, "#advice", "open the link that it printed");
    await page.fill("#unlock input", next.token);
    await page.press("#unlock input", "Enter");
    await shown(page, "#state", "live");
  });
});

test("an answer says whom it is about, and is not passed on to another player", async (t) => {
  const [server, page] = await Promise.all([serve(t), newPage(t)]);
  const { pawn } = (server.client("Ann"), await server.joined("Ann"));
  for (const name of ["Bob", "Bob"]) await server.stranger(name).event("joined");
  await page.goto(server.dashboard);
  await page.getByRole("cell", { name: "Bob #3" }).click();
  await page.fill("#actor-id", `${pawn}`);
  await shown(page, "#why", /^For Bob #3: /);

  await page.getByRole("cell", { name: "Ann" }).click();
  await shown(page, "#why", /^For Ann: /);
  await server.ask("kick Ann");
  await shown(page, "#absence", "Ann has left");
  await page.fill("#actor-id", `${(await server.ask("spawn Crate")).id}`);
  await shown(page, "#why", "Ann has left");
});

test("actors in one place can each be chosen, and their names do not overprint", async (t) => {
  const [server, page] = await Promise.all([serve(t), newPage(t)]);
  const labelled = await watchLabels(page, "map");
  const pawns = [];
  for (const name of ["Ann", "Bob", "Cat"]) {
    server.client(name);
    pawns.push((await server.joined(name)).pawn);
    await server.ask(`set ${pawns.at(-1)} position=[0,0,0]`);
  }
  await page.goto(server.dashboard);
  await until("one name for the three", () => labelled("Ann +2"));
  assert.deepEqual(await overprinted(page, /Ann|Bob|Cat/), []);

  const isChosen = (id) => shown(page, "#actor-note", new RegExp(` ${id}$`));
  for (const id of pawns.toSorted((a, b) => a - b)) {
    await page.click("#map");
    await isChosen(id);
  }
  await page.selectOption("#nearby", `${pawns[1]}`);
  await isChosen(pawns[1]);
  await screenshot(page, "dashboard-crowd");
});

test("the keyboard reaches everything, and the focus stays on its row", async (t) => {
  const [server, page] = await Promise.all([serve(t), newPage(t)]);
  server.client("Ann");
  await server.joined("Ann");
  const crates = [];
  for (let count = 0; count < 70; count++) crates.push((await server.ask("spawn Crate")).id);
  await server.ask("spawn Crate position=[3000,0,0] label=far");
  await page.goto(server.dashboard);
  await page.waitForSelector(`#channels [data-key="${crates.at(-1)}"]`);

  await tabTo(page, "#map");
  await shown(page, "#map-note", "72 in view");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await shown(page, "#properties", "far");
  for (const key of ["ArrowRight", "ArrowRight", "+"]) await page.keyboard.press(key);
  await shown(page, "#map-note", /^1 in view/);

  await tabTo(page, "#channels");
  for (const key of ["End", "ArrowUp"]) await page.keyboard.press(key);
  const focused = () => page.evaluate(() => document.activeElement.dataset.key);
  const id = await focused();
  const above = await page
    .locator("#channels tr", { hasText: "Crate" })
    .first()
    .getAttribute("data-key");
  await server.ask(`destroy ${above}`);
  await page.waitForSelector(`#channels [data-key="${above}"]`, { state: "detached" });
  assert.equal(await focused(), id);
  await page.keyboard.press("Enter");
  await shown(page, "#actor-note", `Crate ${id}`);
  await tabTo(page, "#command", 6);

  await page.focus("#map");
  await page.keyboard.type("/players\n");
  await shown(page, "#log pre", /Ann +connected/);
});

test("no figure is cut off in a narrow window", async (t) => {
  const [server, page] = await Promise.all([serve(t, "--match"), newPage(t)]);
  server.client("Wolfeschlegelsteinhausenbergerdorff_the_Elder");
  server.bots("2");
  await page.goto(server.dashboard);
  await page.locator("#channels tr", { hasText: "Character" }).first().click();
  await Promise.all([
    shown(page, "#why", "For "),
    shown(page, "#rates", "Character"),
    shown(page, "#players", "Elder"),
  ]);
  for (const [name, size] of Object.entries(SCREENS)) {
    await page.setViewportSize(size);
    await screenshot(page, `dashboard-${name}`, { fullPage: true });
    assert.deepEqual([name, await illegible(page, "body")], [name, []]);
  }
});
