// Playing the sample game, with the committed WebAssembly module.

import assert from "node:assert/strict";
import test from "node:test";
import { begin, join, propsOf, stopDrawing, visit, watchNews } from "./game.js";
import { overprinted, screenshot, shown, tabTo, until, watchLabels } from "./harness.js";

const IDENTITY = "bunchwire/players/Ann";

test("a page plays beside UDP players, reloads and keeps its pawn", async (t) => {
  const [server, page] = await begin(t);
  server.bots("1");
  const bob = server.client("Bob");
  const [{ pawn }, bobs] = await Promise.all([join(page, server, "Ann"), bob.event("joined")]);
  await shown(page, "#scores", /Udp001/);
  await shown(page, "#scores .me", "Ann");

  await server.ask(`set ${pawn} position=[0,0,0]`);
  await page.keyboard.down("KeyD");
  await until("Bob to see Ann walk", async () => (await propsOf(bob, pawn))?.position[0] > 10);
  await page.keyboard.up("KeyD");

  await page.mouse.move(899, 280);
  await page.mouse.down();
  await until("a shot to hit Bob", async () => {
    await server.ask(`set ${pawn} position=[0,0,0]`);
    await server.ask(`set ${bobs.pawn} position=[6,0,0]`);
    return (await propsOf(bob, bobs.pawn)).health < 100;
  });
  await page.mouse.up();

  await page.reload();
  const back = await server.joined("Ann");
  assert.deepEqual([back.resumed, back.pawn], [true, pawn]);
  await shown(page, "#pawn", new RegExp(`^${pawn}$`));
  await page.keyboard.down("KeyS");
  await until("Ann to walk again", async () => (await propsOf(server, pawn)).position[1] < -10);
});

test("the scoreboard has the bots, and counts a pickup", async (t) => {
  const [server, page] = await begin(t, "--match");
  const { pawn } = await join(page, server, "Ann");
  await shown(page, "#scores .bot", /bot/);
  await until("a point for Ann", async () => {
    const { actors } = await server.ask("actors");
    const { position } = actors.find(({ props }) => props.kind === "Point").props;
    await server.ask(`set ${pawn} position=[${position}]`);
    return (await page.textContent("#scores .me td:nth-child(3)")) > 0;
  });
});

test("a player kicks the ball, and drives a car away", async (t) => {
  const [server, page] = await begin(t);
  const { pawn } = await join(page, server, "Ann");
  await server.ask(`set ${pawn} position=[0,0,0]`);
  const { id: ball } = await server.ask("spawn Ball position=[5,0]");
  await page.keyboard.down("KeyD");
  await until("the ball to roll", async () => (await propsOf(server, ball)).position[0] > 10);
  await page.keyboard.up("KeyD");

  const { id: car } = await server.ask("spawn Car position=[-6,-6]");
  await server.ask(`set ${pawn} position=[0,-6,0]`);
  await shown(page, "#board:not([hidden])", /get in/);
  await page.keyboard.press("KeyE");
  await shown(page, "#board", /get out/);
  await page.keyboard.down("KeyD");
  await until("the car to drive", async () => (await propsOf(server, car)).position[0] > 5);
  await page.keyboard.up("KeyD");
  await screenshot(page, "car");
  await page.click("#board");
  await until("Ann to get out", async () => (await propsOf(server, pawn)).seat === null);
});

test("the arrow keys walk after a click on the panel, and move a slider after Tab", async (t) => {
  const [server, page] = await begin(t);
  const { pawn } = await join(page, server, "Ann");
  for (const control of ["#overlay", "#lag"]) {
    await server.ask(`set ${pawn} position=[0,0,0]`);
    await page.click(control, { position: { x: 3, y: 5 } });
    await page.keyboard.down("ArrowRight");
    await until("Ann to walk", async () => (await propsOf(server, pawn)).position[0] > 5);
    await page.keyboard.up("ArrowRight");
  }
  assert.equal(await page.inputValue("#lag"), "0");
  await tabTo(page, "#loss");
  await page.keyboard.press("ArrowRight");
  assert.equal(await page.inputValue("#loss"), "1");
});

test("of two Anns one is me, and the one who is away looks it", async (t) => {
  const [server, page] = await begin(t);
  const labelled = await watchLabels(page, "stage");
  const { pawn } = await join(page, server, "Ann");
  const other = server.client("Ann");
  const twin = (await server.joined("Ann")).pawn;
  await shown(page, "#scores tr:nth-child(2)", "Ann");
  assert.equal(await page.locator("#scores .me").count(), 1);

  await server.ask(`set ${pawn} position=[0,0,0]`);
  await server.ask(`set ${twin} position=[0,0,0]`);
  await other.kill();
  await until("the twin's name over mine", async () => {
    const [mine, hers] = [await labelled("Ann"), await labelled("Ann (away)")];
    return mine && hers && Math.abs(mine[0] - hers[0]) < 0.001;
  });
  assert.deepEqual(await overprinted(page, /Ann/), []);
  await screenshot(page, "away");

  await server.ask(`set ${twin} position=[9,0,0] health=1`);
  await page.mouse.move(620, 280);
  const colours = page.waitForFunction(() => {
    const names = [...document.querySelectorAll("#feed bdi")];
    return names.length > 0 && names.map((it) => it.style.color);
  });
  await page.mouse.down();
  const [killer, victim] = await (await colours).jsonValue();
  assert.notEqual(killer, victim);
});

test("the sliders add lag and loss that the server measures", async (t) => {
  const [server, page] = await begin(t, "--match");
  await join(page, server, "Ann");
  const traffic = async () => (await server.ask("stat net")).connections[0];
  assert.equal((await traffic()).packets_lost, 0);
  await page.fill("#lag", "500");
  await page.fill("#loss", "20");
  await until("the faults to show", async () => {
    const { round_trip_ms, loss } = await traffic();
    return round_trip_ms > 500 && loss > 0.05;
  });
  await screenshot(page, "play");
});

test("the overlay and the table follow an actor out of range", async (t) => {
  const [server, page] = await begin(t, "--set", "RelevantTimeout=2");
  await page.addInitScript(() => {
    const { prototype } = CanvasRenderingContext2D;
    const fillText = prototype.fillText;
    window.written = new Set();
    prototype.fillText = function (text, ...place) {
      window.written.add(text);
      fillText.call(this, text, ...place);
    };
  });
  const drawn = (text) => page.waitForFunction((text) => window.written.has(text), text);
  await join(page, server, "Ann");
  await page.keyboard.press("KeyR");
  const { id } = await server.ask("spawn Crate position=[60,0,0]");
  const cell = await page.getAttribute(`#channels .open[title$=": Crate ${id}"]`, "title");
  const index = parseInt(cell);
  await Promise.all([drawn("relevant within 150 m"), drawn(`ch ${index}`)]);
  await server.ask(`set ${id} position=[170,0,0]`);
  await drawn(`ch ${index} lingering`);
  await page.waitForSelector(`#channels .pooled[title="${index}: free"]`);
});

test("the identity is this browser's, and one that cannot be read is left alone", async (t) => {
  const [server, page] = await begin(t);
  const first = await join(page, server, "Ann");
  const stored = () => page.evaluate((item) => localStorage.getItem(item), IDENTITY);
  assert.match(await stored(), /^\{"version":1,"secret":"[0-9a-f]{64}"\}$/);

  for (const [text, complaint] of [
    ['{"version":2,"keys":[]}', "newer format"],
    ['{"version":1,"secret":"12"}', "damaged"],
  ]) {
    await page.evaluate((pair) => localStorage.setItem(...pair), [IDENTITY, text]);
    await page.reload();
    await shown(page, "#trouble", complaint);
    assert.equal(await stored(), text);
  }
  await page.evaluate(() => localStorage.clear());
  assert.notEqual((await join(page, server, "Ann")).pawn, first.pawn);
});

test("a browser that keeps nothing still plays, and says so", async (t) => {
  const [server, page] = await begin(t);
  await page.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("the disk is full", "QuotaExceededError");
    };
  });
  const news = await watchNews(page);
  await join(page, server, "Ann");
  assert.match(await news(), /keeps no identity.*the disk is full/);
});

test("a page that is never drawn, as in a hidden tab, still plays", async (t) => {
  const [server, page] = await begin(t);
  await stopDrawing(page);
  const { pawn } = await join(page, server, "Ann");
  await page.keyboard.down("KeyA");
  await until("Ann to walk", async () => (await propsOf(server, pawn)).position[0] < -12);
});

test("the page asks for a name that can be read, at /play/ too, and names and kicks stay text", async (t) => {
  const markup = "<img src=x onerror=alert(1)> Zoë#1 & co? 100%";
  const [server, page] = await begin(t, "--plain", "--set", "WireLayout=5.1");
  await visit(page, server, "x".repeat(65));
  await shown(page, "#trouble", "at most 64 characters");
  await page.goto(`${server.site}/play/?PlayerName=%20`);
  await page.waitForSelector("#door");
  assert.equal(page.url(), `${server.site}/play?PlayerName=%20`);
  await page.fill("#name", " \u200b ");
  await page.press("#name", "Enter");
  await shown(page, "#trouble", "Type a name");
  await page.fill("#name", markup);
  await page.press("#name", "Enter");
  await shown(page, "#scores", markup);
  await server.ask(`kick all ${markup}`);
  await shown(page, "#trouble", `kicked: ${markup}`);
  assert.equal(await page.locator("img").count(), 0);
});
