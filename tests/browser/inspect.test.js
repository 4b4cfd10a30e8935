// The page that `bunchwire inspect --html` writes.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { BUNCHWIRE, SCREENS, illegible, newPage, scratch, screenshot } from "./harness.js";
import { shown, start, tabTo, until } from "./harness.js";

/** Opens the page of a capture, and gives it with the report. */
async function open(t, capture, ...flags) {
  const html = `${capture}.html`;
  const args = ["inspect", capture, "--json", "--html", html, ...flags];
  const report = JSON.parse(execFileSync(BUNCHWIRE, args, { maxBuffer: 1 << 28 }));
  const [page, requests] = [await newPage(t), []];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(html).href);
  assert.equal(requests.length, 1);
  return { page, report };
}

/** Captures a server while the player `name` is on it and `play` runs. */
async function record(t, name, play) {
  const folder = scratch(t);
  const capture = join(folder, "match.pcapng");
  const server = start(
    t,
    "server",
    "--listen",
    "127.0.0.1:0",
    "--state-dir",
    folder,
    "--capture",
    capture,
  );
  const { addr } = await server.event("listening");
  const client = start(t, "client", `${addr}?PlayerName=${name}`, "--state-dir", folder);
  await client.event("joined");
  await play(server, client);
  await server.ask("quit");
  await server.exit;
  return capture;
}

/** Waits until a canvas has a pixel of the colour of a style variable. */
const untilDrawn = (page, canvas, colour) =>
  page.waitForFunction(
    ([id, name]) => {
      const wanted = getComputedStyle(document.body).getPropertyValue(`--${name}`);
      const bytes = [1, 3, 5].map((at) => parseInt(wanted.slice(at, at + 2), 16));
      const target = document.getElementById(id);
      const { data } = target.getContext("2d").getImageData(0, 0, target.width, target.height);
      return data.some((_, at) => at % 4 === 0 && bytes.every((it, n) => data[at + n] === it));
    },
    [canvas, colour],
  );

/** The seconds in view, once they are what `isSo` wants. */
const range = (page, isSo = () => true) =>
  until("the range", async () => {
    const [from, to] = ((await page.textContent("#range")).match(/[\d.]+/g) ?? []).map(Number);
    return to > from && isSo(from, to) && [from, to];
  });

test("the demo's page shows a character's whole life, and can be explored", async (t) => {
  const capture = join(scratch(t), "demo.pcapng");
  execFileSync(BUNCHWIRE, ["demo", "--capture", capture]);
  const { page, report } = await open(t, capture);
  const { number, first_seen, last_seen } = report.connections.find((it) => it.player === "Ann");
  const lives = report.channels.filter((it) => it.connection === number);
  const life = lives.find((it) => it.class === "Character" && it.pooled !== null);
  await page.selectOption("#connection", { index: number - 1 });
  // Until the next frame is drawn, the page shows the range of another connection.
  const [first, last] = [first_seen, last_seen].map((it) => Number(it.toFixed(2)));
  await range(page, (a, b) => a === first && b === last);

  await t.test("the lanes have each stage, and the chart has losses", async () => {
    for (const stage of ["opening", "closing"]) await untilDrawn(page, "lanes-canvas", stage);
    for (const part of ["overhead", "lost"]) await untilDrawn(page, "chart", part);
    assert.match(await page.textContent("#rows"), /Initial.*Challenge.*Offer/);
  });

  await t.test("a click on a life shows its messages in order", async () => {
    const box = await page.locator("#lanes-canvas").boundingBox();
    const lane = new Set(lives.map((it) => it.channel).filter((it) => it < life.channel)).size;
    const share = ((life.opened + life.closed) / 2 - first) / (last - first);
    await page.mouse.click(box.x + 64 + share * (box.width - 74), box.y + 22 * lane + 11);
    assert.equal(await page.textContent("#life-title"), `#${life.channel} Character ${life.actor}`);
    const kinds = await page.locator(".row b").allTextContents();
    const steps = ["spawn", "acknowledged", "close", "pooled"];
    assert.deepEqual(
      kinds.filter((it) => steps.includes(it)),
      steps,
    );
    assert.match(await page.textContent(".row.spawn.down"), /position=/);
    await screenshot(page, "inspect-demo");
  });

  await t.test("the arrow keys go to the index's next life and back", async () => {
    await page.keyboard.press("ArrowRight");
    assert.match(await page.textContent("#life-title"), /Crate/);
    await page.keyboard.press("ArrowLeft");
  });

  await t.test("buttons, the wheel and drags zoom and pan", async () => {
    await page.click("#zoom-life");
    const [from, to] = await range(page, (a, b) => b - a < (last - first) / 2);
    assert.ok(from <= life.opened && to >= life.pooled);
    const { x, y } = await page.locator("#chart").boundingBox();
    const drag = async (top) => {
      await page.mouse.move(x + 400, top);
      await page.mouse.down();
      await page.mouse.move(x + 200, top, { steps: 3 });
      await page.mouse.up();
    };
    await drag(y + 250);
    await range(page, (a, b) => a > from + 0.1 && Math.abs(b - a - (to - from)) < 0.03);
    await drag(y + 50);
    const [left, right] = await range(page, (a, b) => b - a < (to - from) / 2);
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, 100);
    await page.keyboard.up("Control");
    await range(page, (a, b) => a < left && b > right);
    await page.click("#zoom-fit");
    await range(page, (a, b) => a === first && b === last);
  });

  await t.test("a row of a table narrows the lanes to its class", async () => {
    await page.locator("#classes tr", { hasText: "Crate" }).click();
    assert.equal(await page.inputValue("#search"), "Crate");
    assert.match(await page.textContent(".row.spawn"), /label="supplies"/);
  });

  await t.test("an actor of another connection is found there", async () => {
    const { id } = report.actors.find(({ id }) => id && lives.every((it) => it.actor !== id));
    await page.fill("#search", `${id}`);
    await shown(page, "#no-lanes", "Nothing on this connection");
    await page.click("#elsewhere");
    await shown(page, "#life-title", new RegExp(` ${id}$`));

    await page.selectOption("#connection", { index: number - 1 });
    await page.locator("#actors td:first-child", { hasText: new RegExp(` ${id}$`) }).click();
    await shown(page, "#life-title", new RegExp(` ${id}$`));
  });

  await t.test(
    "the keyboard reads the chart, zooms, opens a message and chooses a row",
    async () => {
      await page.reload();
      await tabTo(page, "#chart");
      const [start, end] = await range(page);
      await page.keyboard.press("ArrowRight");
      await shown(page, "#tip", /B\/s to client at/);
      await page.keyboard.press("ArrowDown");
      await shown(page, "#tip", /B\/s to server at/);
      await page.keyboard.press("+");
      const [from] = await range(page, (a, b) => b - a < 0.6 * (end - start));
      await page.keyboard.press("Shift+ArrowRight");
      await range(page, (a) => a > from);

      await tabTo(page, "#classes", 5);
      const crate = report.classes.findIndex((it) => it.class === "Crate");
      for (let row = 0; row < crate; row++) await page.keyboard.press("ArrowDown");
      await page.keyboard.press("Enter");
      await tabTo(page, "#rows", 2);
      // Past the export of its class.
      for (const key of ["Home", "ArrowDown"]) await page.keyboard.press(key);
      await shown(page, "#message", /spawn at .*label="supplies"/);
    },
  );

  await t.test("no figure is cut off in a narrow window", async () => {
    await page.fill("#search", "");
    for (const [name, size] of Object.entries(SCREENS)) {
      await page.setViewportSize(size);
      await page.waitForFunction(
        () =>
          document.getElementById("chart").clientWidth ===
          document.getElementById("lanes").clientWidth,
      );
      await page.locator(".row").first().click();
      await screenshot(page, `inspect-${name}`, { fullPage: true });
      // The chosen row's whole text is under the diagram.
      assert.deepEqual([name, await illegible(page, "body", ".label")], [name, []]);
    }
  });

  await t.test("a filtered page says so, and shows only that time", async (t) => {
    const { page } = await open(t, capture, "--class", "Crate", "--since", "1", "--until", "3");
    await shown(page, "#filters", "Filtered by --class Crate --since 1 --until 3");
    await range(page, (from, to) => from === 1 && to === 3);
    await shown(
      (await open(t, capture, "--player", "Nobody")).page,
      "#nothing",
      "passes the filter",
    );
  });
});

test("a player's name and a property's text stay text", async (t) => {
  const name = "<img/src=x>";
  const label = "</script><img src=x onerror=alert(1)><!--";
  const capture = await record(t, name, async (server, client) => {
    const { id } = await server.ask(`spawn Crate label=${JSON.stringify(label)}`);
    await client.event("spawned", (it) => it.id === id);
  });
  const { page } = await open(t, capture);
  assert.ok((await page.textContent("#connection")).includes(name));
  await page.fill("#search", "crate");
  await page.hover(".row.spawn");
  assert.ok((await page.textContent("#tip")).includes(label));
  assert.equal(await page.locator("img").count(), 0);
});

test("only the lanes and rows in view are in the page, and all can be reached", async (t) => {
  let id;
  const capture = await record(t, "Ann", async (server, client) => {
    const spawns = await Promise.all(Array.from({ length: 200 }, () => server.ask("spawn Crate")));
    id = Math.max(...spawns.map((it) => it.id));
    await client.event("spawned", (it) => it.id === id);
    await Promise.all(Array.from({ length: 200 }, (_, n) => server.ask(`rpc ${id} Shout ${n}`)));
    await client.event("rpc", (it) => it.args[0] === 199);
  });
  const { page } = await open(t, capture);
  await page.locator("#lanes").evaluate((it) => it.scrollTo(0, it.scrollHeight));
  const box = await page.locator("#lanes").boundingBox();
  assert.ok((await page.locator("#lanes-canvas").boundingBox()).height <= box.height);
  await page.mouse.click(box.x + 40, box.y + box.height - 10);
  assert.match(await page.textContent("#life-title"), /^#2\d\d Crate/);

  await page.fill("#search", `${id}`);
  await page.locator("#rows").evaluate((it) => it.scrollTo(0, it.scrollHeight));
  await page.locator(".row.call", { hasText: "199" }).first().waitFor();
  assert.ok((await page.locator(".row").count()) < 30);
});

test("a capture without a connection says why", async (t) => {
  const capture = join(scratch(t), "other.pcap");
  const header = "d4c3b2a1 0200 0400 00000000 00000000 ffff0000 69000000";
  const record = "00000000 00000000 04000000 04000000 01020304";
  writeFileSync(capture, Buffer.from((header + record).replaceAll(" ", ""), "hex"));
  const { page } = await open(t, capture);
  assert.ok(await page.isVisible("#nothing"));
  assert.match(await page.textContent("#problems"), /link type/);
});

/** A pcap of raw IP with the packets of a pcapng of ours, as `edit` leaves them. */
function rewrite(capture, edit) {
  const [bytes, packets] = [readFileSync(capture), []];
  for (let at = 0; at < bytes.length; at += bytes.readUInt32LE(at + 4)) {
    if (bytes.readUInt32LE(at) !== 6) continue;
    const ns = (BigInt(bytes.readUInt32LE(at + 12)) << 32n) + BigInt(bytes.readUInt32LE(at + 16));
    const ip = bytes.subarray(at + 28, at + 28 + bytes.readUInt32LE(at + 20));
    packets.push({ ns, ip });
  }
  const records = edit(packets).flatMap(({ ns, ip }) => {
    const fields = [Number(ns / 1_000_000_000n), Number(ns % 1_000_000_000n), ip.length, ip.length];
    return [Buffer.from(Uint32Array.from(fields).buffer), ip];
  });
  const header = "4d3cb2a1 0200 0400 00000000 00000000 ffff0000 65000000".replaceAll(" ", "");
  writeFileSync(`${capture}.pcap`, Buffer.concat([Buffer.from(header, "hex"), ...records]));
  return `${capture}.pcap`;
}

test("a page shows only what is known, where it happened", async (t) => {
  const capture = await record(t, "Ann", async (server, client) => {
    const hearOfACrate = async () => {
      const { id } = await server.ask("spawn Crate");
      await client.event("spawned", (it) => it.id === id);
    };
    await hearOfACrate();
    await client.ask("net PktLoss=100");
    await client.ask("sleep 2");
    await client.ask("net PktLoss=0");
    await until(
      "the client to hear of its losses",
      async () => (await client.ask("stat net")).connections[0].packets_lost > 2,
    );
    await hearOfACrate();
  });

  await t.test("an outage's losses span the outage", async (t) => {
    const { page } = await open(t, capture);
    const [from, to] = await range(page);
    await untilDrawn(page, "chart", "lost");
    const { first, count, width } = await page.locator("#chart").evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 184, canvas.width, 1);
      const red = [...data.keys()].filter((at) => at % 4 === 0 && data[at] === 0xff);
      return { first: red[0] / 4, count: red.length, width: canvas.width - 74 };
    });
    assert.ok((count / width) * (to - from) > 1.9, `${count} of ${width} pixels`);
    await page.hover("#chart", { position: { x: first + count / 2, y: 184 } });
    await shown(page, "#tip", /\d+ packets lost between/);
    await screenshot(page, "inspect-outage");
  });

  await t.test("a capture of one direction gives no loss", async (t) => {
    const port = ({ ip }) => ip.readUInt16BE(20);
    const { page } = await open(
      t,
      rewrite(capture, (all) => all.filter((it) => port(it) !== port(all[0]))),
    );
    await shown(page, "#facts", "lost unknown to client, unknown to server");
  });

  await t.test("an undecoded connection has no format and no loss", async (t) => {
    // As if encrypted, after Unreal's handshake.
    const scramble = ({ ns, ip }) => ({ ns, ip: Buffer.from(ip).fill(0, 28) });
    const { page } = await open(
      t,
      rewrite(capture, (all) => [...all.slice(0, 2), ...all.slice(2).map(scramble)]),
    );
    await shown(page, "#facts", /no packet decoded · \d+ datagrams undecoded/);
    assert.doesNotMatch(await page.textContent("#facts"), /plain|5\.7|lost/);
    await shown(page, "#no-lanes", "its channels are unknown");
  });
});
