// The game's page on screens of each size, and under thumbs.

import assert from "node:assert/strict";
import test from "node:test";
import { join, propsOf } from "./game.js";
import {
  IS_FIREFOX,
  SCREENS,
  illegible,
  newPage,
  scratch,
  screenshot,
  shown,
  until,
} from "./harness.js";
import { replay, serve } from "./server.js";

const PARTS = "#folds button, #network, #standings, #feed li, #radar, #banner p, #deck, footer > *";

/** The parts of the page that cover each other, or leave the screen. */
const clashes = (page) =>
  page.locator(PARTS).evaluateAll((all) => {
    const parts = all
      .map((it) => ({ name: it.id || it.textContent, ...it.getBoundingClientRect().toJSON() }))
      .filter(({ width, height }) => width && height);
    const covers = (a, b) =>
      a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const isOut = (it) =>
      it.left < 0 || it.top < 0 || it.right > innerWidth || it.bottom > innerHeight;
    return parts.flatMap((a, at) => [
      ...(isOut(a) ? [`${a.name} is off the screen`] : []),
      ...parts
        .slice(0, at)
        .filter((b) => covers(a, b))
        .map((b) => `${a.name} covers ${b.name}`),
    ]);
  });

/** Resizes the page, and waits for it to have folded or unfolded its panels. */
async function resize(page, screen) {
  await page.setViewportSize(SCREENS[screen]);
  await page.waitForSelector("#network", { state: screen === "desktop" ? "visible" : "hidden" });
}

async function assertSound(page, name) {
  await screenshot(page, name);
  assert.deepEqual(
    [name, await clashes(page), await illegible(page, "#hud", "#caption")],
    [name, [], []],
  );
}

for (const hasTouch of [true, false]) {
  const device = hasTouch ? "touch" : "keys";
  const skip = hasTouch && IS_FIREFOX && "Playwright has no touch screen in Firefox";
  test(
    `with ${device}, every size says how to play, and no panel covers another`,
    { skip },
    async (t) => {
      const [server, page] = await Promise.all([
        serve(t),
        newPage(t, { hasTouch, viewport: SCREENS.narrow }),
      ]);
      server.bots("9");
      const { pawn } = await join(page, server, "Ann");
      await server.ask(`set ${pawn} position=[0,40,0]`);
      await server.ask("spawn Car position=[-6,40]");
      await page.waitForSelector("#board");
      for (const screen of Object.keys(SCREENS)) {
        await resize(page, screen);
        assert.match(await page.innerText("footer"), hasTouch ? /Rocket.*thumb/s : /WASD.*rocket/s);
        await assertSound(page, `play-${device}-${screen}`);
        for (const panel of ["network", "standings"]) {
          await page[hasTouch ? "tap" : "click"](`[aria-controls=${panel}]`);
          assert.equal(await page.isVisible(`#${panel}`), screen !== "desktop");
          await assertSound(page, `play-${device}-${screen}-${panel}`);
        }
        await page[hasTouch ? "tap" : "click"]("[aria-controls=standings]");
      }
      await resize(page, "narrow");
      await server.ask("kick Ann for the sake of a test");
      await shown(page, "#trouble", "kicked");
      assert.deepEqual(await illegible(page, "#door"), []);
      await screenshot(page, `door-${device}`);
    },
  );
}

test("a replay's controls fit every size", async (t) => {
  const file = `${scratch(t)}/match.replay`;
  const [recorder, page] = await Promise.all([
    serve(t, "--match", "--record", file),
    newPage(t, { hasTouch: !IS_FIREFOX }),
  ]);
  for (const line of ["demomark the start", "sleep 0.5", "demostop"]) await recorder.ask(line);
  await recorder.kill();
  await page.goto(`${(await replay(t, file)).site}/play`);
  await page.waitForSelector("#scrub");
  for (const screen of Object.keys(SCREENS)) {
    await resize(page, screen);
    assert.match(await page.innerText("#deck"), /drag to move/i);
    await assertSound(page, `replay-${screen}`);
  }
});

test(
  "thumbs walk, fire and launch, with the network panel open",
  { skip: IS_FIREFOX },
  async (t) => {
    const [server, page] = await Promise.all([
      serve(t),
      newPage(t, { viewport: SCREENS.landscape, hasTouch: true }),
    ]);
    const { pawn } = await join(page, server, "Ann");
    await page.tap("[aria-controls=network]");
    const screen = await page.context().newCDPSession(page);
    const touch = (type, ...touchPoints) =>
      screen.send("Input.dispatchTouchEvent", { type, touchPoints });
    const middleOf = async (selector) => {
      const { x, y, width, height } = await page.locator(selector).boundingBox();
      return { x: x + width / 2, y: y + height / 2 };
    };

    await server.ask(`set ${pawn} position=[0,0,0]`);
    const left = { id: 0, x: 120, y: 270 };
    await touch("touchStart", left);
    await touch("touchMove", { ...left, y: 240 });
    await until("Ann to walk up", async () => (await propsOf(server, pawn)).position[1] > 10);
    const knob = await middleOf("#move span");
    assert.ok(Math.hypot(knob.x - 120, knob.y - 240) < 2, "the stick is drawn under the thumb");

    await touch("touchStart", { ...left, y: 240 }, { id: 1, ...(await middleOf("#rocket")) });
    await until("a rocket", async () =>
      (await server.ask("actors")).actors.some((it) => it.class === "Rocket"),
    );
    await screenshot(page, "thumbs");
    await touch("touchEnd");

    server.client("Bob");
    const bob = (await server.joined("Bob")).pawn;
    const right = { id: 0, ...(await middleOf("#aim")) };
    await touch("touchStart", right);
    await touch("touchMove", { ...right, x: right.x - 40 });
    await until("a beam to hit Bob", async () => {
      await server.ask(`set ${pawn} position=[0,0,0]`);
      await server.ask(`set ${bob} position=[-6,0,0]`);
      return (await propsOf(server, bob)).health < 100;
    });
  },
);
