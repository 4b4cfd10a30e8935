// Replays, killcams and spectators on the sample game's page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";
import { SMALL, stopDrawing } from "./game.js";
import { BUNCHWIRE, newPage, scratch, screenshot, shown, until, watchLabels } from "./harness.js";
import { replay, serve } from "./server.js";

const MARKUP = "<img src=x onerror=alert(1)>";

/** Whether a label is over the middle of the screen, where the camera keeps whom it follows. */
const isCentred = (place) => place && Math.hypot(place[0] - 0.5, place[1] - 0.46) < 0.04;

/**
 * Ann stands out of the origin's sight. A crate there has one label, and from the mark on another.
 * It is of another build than the page, as an old recording is.
 */
async function record(t) {
  const file = `${scratch(t)}/match.replay`;
  const version = ["--set", "NetworkVersion=1"];
  const server = await serve(t, "--record", file, "--patched", ...version);
  const { id } = await server.ask("spawn Crate position=[0,0,0] label=early");
  server.client("Ann", ...version);
  await server.ask(`set ${(await server.joined("Ann")).pawn} position=[200,0,0]`);
  await server.ask("sleep 4");
  await server.ask(`set ${id} label=late`);
  await server.ask(`demomark ${MARKUP}`);
  await server.ask("sleep 2");
  await server.ask("demostop");
  await server.kill();
  return file;
}

async function watch(t, file, ...args) {
  const [server, page] = await Promise.all([replay(t, file, ...args), newPage(t, SMALL)]);
  const labelled = await watchLabels(page, "stage");
  await page.goto(`${server.site}/play`);
  await page.waitForSelector("#scrub");
  return { server, page, labelled };
}

test("a replay of the sample game", async (t) => {
  const file = await record(t);

  await t.test("has its page's address printed, and another game's has no page", (t) => {
    const place = ["--listen", "127.0.0.1:0", "--http", "0", "--state-dir", scratch(t)];
    const printed = (file) =>
      execFileSync(BUNCHWIRE, ["replay", file, ...place], { input: "quit\n", encoding: "utf8" });
    assert.match(printed(file), /watch the match at http:\/\/127\.0\.0\.1:\d+\/play\n/);
    assert.doesNotMatch(printed(`${import.meta.dirname}/heroes.replay`), /\/play/);
  });

  await t.test("is paused, scrubbed, stepped and sped up, by mouse and by keys", async (t) => {
    const { server, page, labelled } = await watch(t, file);
    await page.getByRole("button", { name: "Pause", exact: true }).click();
    const { duration } = await server.reaches("a pause", (it) => it.paused);

    const { width } = await page.locator("#scrub").boundingBox();
    for (const [share, label] of [
      [0.95, "late"],
      [0.4, "early"],
    ]) {
      await page.click("#scrub", { position: { x: width * share, y: 8 } });
      await server.reaches("the seek", (it) => Math.abs(it.seconds / duration - share) < 0.03);
      await until(`the crate to be ${label}`, () => labelled(label));
    }
    const { tick, seconds } = await server.playhead();
    await shown(page, "#time", `0:0${Math.floor(seconds * 10) / 10}`);

    await page.click("#step");
    await server.reaches("a step", (it) => it.tick === tick + 1);
    await page.keyboard.press("Comma");
    await server.reaches("a step back", (it) => it.tick === tick);
    await page.selectOption("#speed", "2");
    await until("the page to hear of the speed", async () => {
      await page.keyboard.press("Equal");
      return (await server.playhead()).speed >= 4;
    });
    await page.keyboard.press("Home");
    await server.reaches("the start", (it) => it.seconds === 0);
    await page.keyboard.press("Space");
    await server.reaches("the end", (it) => !it.paused && it.seconds === duration);
    await until("the crate to change", () => labelled("late"));
  });

  await t.test("has marks, which are text and lead to their moments", async (t) => {
    const { server, page } = await watch(t, file);
    await server.ask("demopause");
    await server.ask("demoscrub 1000");
    await shown(page, "#caption", MARKUP);
    const { seconds } = (await server.playhead()).marks.find(({ name }) => name === MARKUP);
    const isRunUp = (it) => Math.abs(seconds - 2 - it.seconds) < 0.5;

    await page.getByRole("button", { name: MARKUP }).click();
    await server.reaches("the mark's run-up", isRunUp);
    await shown(page, "#marks span:visible", MARKUP);
    await shown(page, "#caption", "Ann joined");
    await screenshot(page, "replay-mark");
    assert.equal(await page.locator("img").count(), 0);

    await page.keyboard.press("End");
    await server.reaches("the end", (it) => it.seconds === it.duration);
    await page.keyboard.press("BracketLeft");
    await server.reaches("the run-up again", isRunUp);
  });

  await t.test("is watched as a player, or from anywhere", async (t) => {
    const { page, labelled } = await watch(t, file);
    await page.keyboard.press("End");
    await until("the crate at the origin", async () => isCentred(await labelled("late")));
    assert.equal(await labelled("Ann"), undefined);

    await page.selectOption("#watched", "Ann");
    await until("the view to be Ann's", async () => isCentred(await labelled("Ann")));
    await shown(page, "#scores .me", "Ann");
    assert.equal(await labelled("late"), undefined);

    await page.keyboard.down("KeyA");
    await until("the free view to reach the crate", () => labelled("late"));
    assert.equal(await page.inputValue("#watched"), "");
  });

  await t.test("cannot be moved in a broadcast, where a player can be followed", async (t) => {
    const { page, labelled } = await watch(t, file, "--delay", "0.1");
    await shown(page, "#programme", "Broadcast");
    await page.waitForSelector("#marks button");
    assert.deepEqual(
      await page
        .locator("#deck :is(button, input, select):enabled")
        .evaluateAll((all) => all.map(({ id }) => id)),
      ["watched"],
    );
    await page.selectOption("#watched", "Ann");
    await until("the view to follow Ann", async () => isCentred(await labelled("Ann")));
    await screenshot(page, "broadcast");
  });
});

test("a killed player sees a killcam, which ends by itself or is skipped", async (t) => {
  const [server, ann, bob] = await Promise.all([serve(t), newPage(t, SMALL), newPage(t, SMALL)]);
  // Ann only shoots, and drawing her page would slow Bob's.
  await stopDrawing(ann);
  await watchLabels(bob, "stage");
  const join = async (page, name) => {
    await page.goto(`${server.site}/play?PlayerName=${name}`);
    return (await server.joined(name)).pawn;
  };
  const [killer, victim] = [await join(ann, "Ann"), await join(bob, "Bob")];
  const down = async () =>
    (await server.ask("actors")).actors.find(({ id }) => id === victim).props.down;
  await server.ask(`set ${killer} position=[0,0,0]`);
  await ann.mouse.move(899, 280);
  async function kill() {
    await server.ask(`set ${victim} position=[30,0,0] health=100 down=0`);
    await ann.mouse.down();
    await until("Bob to be killed", down);
    await ann.mouse.up();
  }

  // The page itself looks at each picture, since a killcam may be over before the test can ask.
  const seen = bob.waitForFunction(() => {
    const [killcam, ann] = [document.getElementById("killcam"), window.labels.get("Ann")];
    const followsAnn = ann && Math.abs(ann[0] - 0.5) < 0.05;
    return !killcam.hidden && followsAnn && window.labels.has("Bob") && killcam.textContent;
  });
  await kill();
  // It must not be his respawn that ends the killcam.
  const keepDown = () => server.ask(`set ${victim} down=255`);
  await keepDown();
  assert.match(await (await seen).jsonValue(), /Killcam\s*Ann/);
  await screenshot(bob, "killcam");
  await until("the killcam to end", () => keepDown().then(() => bob.isHidden("#killcam")));
  await shown(bob, "#banner", /Back in [4-9]/);

  // In the page, so that no wait of the test's gives the killcam the time to end by itself.
  const isSkipped = bob.evaluate(async () => {
    const killcam = document.getElementById("killcam");
    while (killcam.hidden) await new Promise(requestAnimationFrame);
    dispatchEvent(new KeyboardEvent("keydown", { code: "Escape" }));
    await new Promise(requestAnimationFrame);
    return killcam.hidden;
  });
  await kill();
  assert.ok(await isSkipped);
});

test("a spectator of a live match follows a player, and has no scrub bar", async (t) => {
  const [server, page] = await Promise.all([serve(t), newPage(t, SMALL)]);
  const labelled = await watchLabels(page, "stage");
  server.client("Ann");
  await server.ask(`set ${(await server.joined("Ann")).pawn} position=[200,0,0]`);
  await page.goto(`${server.site}/play?Follow=Ann`);
  await page.click("#watch");
  assert.ok((await server.joined("Spectator")).spectator);
  await until("the view to follow Ann", async () => isCentred(await labelled("Ann")));
  assert.ok(await page.isHidden("#scrub"));
  await screenshot(page, "spectator");

  // All of the drag comes before the server's answer to its start.
  await page.fill("#lag", "500");
  await page.mouse.move(450, 300);
  await page.mouse.down();
  await page.mouse.move(700, 300, { steps: 3 });
  await until("a drag to leave Ann", async () => (await labelled("Ann"))?.[0] > 0.7);

  await page.goto(`${server.site}/play?SpectatorOnly`);
  const dashboard = await page.context().newPage();
  await dashboard.goto(server.dashboard);
  await shown(dashboard, "#players tr", /Spectator\s*spectator\s*WebSocket/);
  await shown(dashboard, "#players-note", /1 connected.*1 watching/);
});
