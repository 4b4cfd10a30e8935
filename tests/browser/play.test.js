// These run the committed WebAssembly module, so they also fail when it is out of date.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import test from "node:test";
import { newPage, scratch, screenshot, shown, until } from "./harness.js";
import { serve } from "./server.js";

const IDENTITY = "bunchwire/players/Ann";

/** Without a graphics card, a small page leaves more time for the game. */
const begin = (t, ...args) =>
  Promise.all([serve(t, ...args), newPage(t, { viewport: { width: 900, height: 560 } })]);

const visit = (page, server, name) =>
  page.goto(`http://${server.http}/play?${new URLSearchParams({ PlayerName: name })}`);

async function join(page, server, name) {
  await visit(page, server, name);
  await shown(page, "#pawn, #trouble", /^\d|:/);
  const trouble = await page.textContent("#trouble");
  assert.equal(trouble, "", `${trouble} (is the module stale? Run crates/play/rebuild)`);
  return server.joined(name);
}

const propsOf = async (end, actor) =>
  (await end.ask("actors")).actors.find(({ id }) => id === actor)?.props;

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

test("a finger on the left half is a stick", async (t) => {
  const [server, page] = await Promise.all([
    serve(t),
    newPage(t, { viewport: { width: 780, height: 360 }, hasTouch: true }),
  ]);
  const { pawn } = await join(page, server, "Ann");
  await server.ask(`set ${pawn} position=[0,0,0]`);
  const screen = await page.context().newCDPSession(page);
  for (const [type, y] of [
    ["touchStart", 320],
    ["touchMove", 270],
  ]) {
    await screen.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x: 230, y }] });
  }
  await until("Ann to walk up", async () => (await propsOf(server, pawn)).position[1] > 10);
  await screenshot(page, "phone");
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
  await join(page, server, "Ann");
  await shown(page, "#feed", /keeps no identity.*the disk is full/);
});

test("a page whose socket breaks plays on over a new one", async (t) => {
  const [server, page] = await begin(t);
  await page.addInitScript(() => {
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (bytes) {
      window.socket = this;
      send.call(this, bytes);
    };
  });
  const { pawn } = await join(page, server, "Ann");
  await page.evaluate(() => window.socket.close());
  await page.waitForFunction(() => window.socket.readyState === WebSocket.OPEN);
  await page.keyboard.down("KeyA");
  await until("Ann to walk", async () => (await propsOf(server, pawn)).position[0] < -12);
});

test("a page outlives a kill of its server, and a handover to another build", async (t) => {
  const file = `${scratch(t)}/match`;
  const [first, page] = await begin(t, "--checkpoint", file, "--set", "NetworkVersion=1");
  let server = first;
  const { pawn } = await join(page, server, "Ann");
  await until("Ann to be saved", () => existsSync(file) && readFileSync(file).includes("=Ann"));

  for (const [end, banner, build, key, hasWalked] of [
    [() => server.kill(), "Reconnecting", [], "KeyA", ([x]) => x < -12],
    [() => server.ask("handover"), "next server", ["--patched"], "KeyS", ([, y]) => y < -12],
  ]) {
    await end();
    await Promise.all([server.exit, shown(page, "#banner", banner)]);
    server = await server.succeed(...build);
    const back = await server.joined("Ann");
    assert.deepEqual([back.resumed, back.pawn], [true, pawn]);
    await shown(page, "#feed", "back in your pawn");
    await server.ask(`set ${pawn} position=[0,0,0]`);
    await page.keyboard.down(key);
    await until("Ann to walk", async () => hasWalked((await propsOf(server, pawn)).position));
    await page.keyboard.up(key);
  }
});

test("a page that is never drawn, as in a hidden tab, still plays", async (t) => {
  const [server, page] = await begin(t);
  await page.addInitScript(() => (window.requestAnimationFrame = () => 0));
  const { pawn } = await join(page, server, "Ann");
  await page.keyboard.down("KeyA");
  await until("Ann to walk", async () => (await propsOf(server, pawn)).position[0] < -12);
});

test("a second tab takes the pawn, and the first says so", async (t) => {
  const [server, page] = await begin(t);
  const { pawn } = await join(page, server, "Ann");
  assert.equal((await join(await page.context().newPage(), server, "Ann")).pawn, pawn);
  await shown(page, "#trouble", "replaced");
});

test("the page asks for a name, and names and kicks stay text", async (t) => {
  const markup = "<img src=x onerror=alert(1)> Zoë#1 & co? 100%";
  const [server, page] = await begin(t, "--plain", "--set", "WireLayout=5.1");
  await visit(page, server, "x".repeat(65));
  await shown(page, "#trouble", "at most 64 characters");
  await visit(page, server, "");
  await page.fill("#name", markup);
  await page.press("#name", "Enter");
  await shown(page, "#scores", markup);
  await server.ask(`kick all ${markup}`);
  await shown(page, "#trouble", `kicked: ${markup}`);
  assert.equal(await page.locator("img").count(), 0);
});
