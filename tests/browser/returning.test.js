// What the game's page does, and says, when it loses its server.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import test from "node:test";
import { begin, join, propsOf, stopDrawing, watchNews } from "./game.js";
import { scratch, screenshot, shown, until } from "./harness.js";

const FIGURES = "#network dd:not(#pawn)";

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
  const news = await watchNews(page);
  let server = first;
  const { pawn } = await join(page, server, "Ann");
  await until("Ann to be saved", () => existsSync(file) && readFileSync(file).includes("=Ann"));

  for (const [end, banner, build, key, hasWalked] of [
    [() => server.kill(), "connection is lost", [], "KeyA", ([x]) => x < -12],
    [() => server.ask("handover"), "next server", ["--patched"], "KeyS", ([, y]) => y < -12],
  ]) {
    await end();
    await Promise.all([server.exit, shown(page, "#banner", banner)]);
    server = await server.succeed(...build);
    const back = await server.joined("Ann");
    assert.deepEqual([back.resumed, back.pawn], [true, pawn]);
    assert.match(await news(), /back in your pawn/);
    await server.ask(`set ${pawn} position=[0,0,0]`);
    await page.keyboard.down(key);
    await until("Ann to walk", async () => hasWalked((await propsOf(server, pawn)).position));
    await page.keyboard.up(key);
  }
});

test("a server that freezes and crashes leaves no figures, and one with a new key is joined", async (t) => {
  const [server, page] = await begin(t);
  const news = await watchNews(page);
  await join(page, server, "Ann");
  await shown(page, "#round-trip", "ms");
  const figuresGo = () =>
    until("the figures to go", async () =>
      (await page.locator(FIGURES).allTextContents()).every((it) => it === "–"),
    );

  server.freeze();
  await shown(page, "#banner", /not answering|connection is lost/);
  await figuresGo();
  await server.kill();
  await shown(page, "#banner", "connection is lost");
  await figuresGo();
  await screenshot(page, "crashed");

  const sockets = await page.evaluate(async () => {
    const [Socket, ask] = [WebSocket, fetch];
    let [sockets, asked] = [0, 0];
    window.WebSocket = new Proxy(Socket, { construct: (_, [url]) => (sockets++, new Socket(url)) });
    await new Promise(
      (done) => (window.fetch = (...args) => (++asked === 2 && done(), ask(...args))),
    );
    return sockets;
  });
  assert.equal(sockets, 0, "no socket is tried while the server is down");

  await (await server.supplant()).joined("Ann");
  assert.match(await news(), /not kept your pawn/);
  await shown(page, "#round-trip", "ms");
  assert.ok(await page.isHidden("#door"));
});

test("a player is told whether its pawn is the one that it had", async (t) => {
  const [server, page] = await begin(t);
  const news = await watchNews(page);
  const { pawn } = await join(page, server, "Ann");
  await page.reload();
  assert.match(await news(), /back in your pawn/);

  await page.goto(`${server.site}/healthz`);
  await server.event("left");
  await server.ask(`destroy ${pawn}`);
  await join(page, server, "Ann");
  assert.match(await news(), /You have a new one/);
});

test("Play and Watch work in place, with the server down and a # in the address", async (t) => {
  const [first, page] = await begin(t);
  await page.goto(`${first.site}/play?PlayerName=Ann#top`);
  await shown(page, "#link", /^connected/);
  await page.evaluate(() => (window.isSamePage = true));
  await first.ask("quit");
  await Promise.all([first.exit, shown(page, "#trouble", "has shut down")]);

  await page.click("#enter");
  await shown(page, "#banner", "cannot be reached");
  const server = await first.succeed();
  await server.joined("Ann");
  await server.ask("kick Ann");
  await page.click("#watch");
  assert.ok((await server.joined("Ann")).spectator);
  await page.waitForSelector("#deck");
  assert.ok(await page.evaluate(() => window.isSamePage));
});

test("a page says so if only its WebSocket fails", async (t) => {
  const [server, page] = await begin(t);
  await page.addInitScript(() => {
    window.WebSocket = class extends WebSocket {
      constructor(url) {
        super(`${url}-is-not-forwarded`);
      }
    };
  });
  await page.goto(`${server.site}/play?PlayerName=Ann`);
  await shown(page, "#trouble", "its WebSocket does not");
});

test("the newest tab has the pawn, even if an older one is still reconnecting", async (t) => {
  const [server, old] = await begin(t);
  await stopDrawing(old.context());
  // Its sockets fail for as long as the test wants, so that the server's word cannot reach it.
  await old.addInitScript(() => {
    window.WebSocket = class extends WebSocket {
      constructor(url) {
        super(window.isCutOff ? `${url}-is-cut-off` : url);
        window.socket = this;
      }
    };
  });
  const { pawn } = await join(old, server, "Ann");
  await old.evaluate(() => ((window.isCutOff = true), window.socket.close()));
  await shown(old, "#banner", "Reconnecting");

  const recent = await old.context().newPage();
  assert.equal((await join(recent, server, "Ann")).pawn, pawn);
  await shown(old, "#trouble", "another tab");

  await old.evaluate(() => ((window.isCutOff = false), document.getElementById("enter").click()));
  assert.equal((await server.joined("Ann")).pawn, pawn);
  await shown(recent, "#trouble", "another tab");
});

test("two tabs watch under one name", async (t) => {
  const [server, page] = await begin(t);
  await stopDrawing(page.context());
  for (const tab of [page, await page.context().newPage()]) {
    await tab.goto(`${server.site}/play?SpectatorOnly`);
    await server.joined("Spectator");
  }
  const metrics = async () => (await fetch(`http://${server.http}/metrics`)).text();
  await until("two spectators", async () => /^bunchwire_spectators 2\b/m.test(await metrics()));
});
