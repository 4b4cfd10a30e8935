// What every page's test needs: a browser, and the `bunchwire` command.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, firefox } from "playwright-core";

const PATIENCE_MS = 60_000;

/** The command under test. */
export const BUNCHWIRE =
  process.env.BUNCHWIRE ?? join(import.meta.dirname, "../../target/debug/bunchwire");

/** A folder that is removed when the test `t` ends. */
export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "bunchwire-"));
  t.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** `TEST_BROWSER=firefox` chooses Debian's Firefox. */
export const IS_FIREFOX = process.env.TEST_BROWSER === "firefox";

const which = (program) => execFileSync("which", [program], { encoding: "utf8" }).trim();

// A stock Firefox speaks WebDriver BiDi. Playwright 1.65 sends it a command that ESR 153 lacks.
const launch = () =>
  IS_FIREFOX
    ? firefox.launch({
        channel: "moz-firefox",
        executablePath: which("firefox-esr"),
        // It draws in software, which would take all of a core.
        firefoxUserPrefs: { "layout.frame_rate": 15 },
      })
    : chromium.launch({
        executablePath: which("chromium"),
        args: ["--disable-gpu", "--disable-quic"],
      });

let launched;
after(async () => (await launched)?.close());

/**
 * A page with storage of its own, which is closed when the test `t` ends. The test fails if it or
 * another tab throws, or asks for anything that is not on this machine.
 */
export async function newPage(t, options = {}) {
  const browser = await (launched ??= launch());
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    // The proxy has signed its own certificate.
    ignoreHTTPSErrors: true,
    ...options,
  });
  context.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  context.on("weberror", (error) => {
    const { stack } = error.error();
    // Firefox reports its own notes about a socket that fails in the same way.
    if (!/connection to (the server at )?wss?:/.test(stack)) faults.push(stack);
  });
  context.on("request", (request) => {
    const { protocol, hostname } = new URL(request.url());
    if (protocol.startsWith("http") && hostname !== "127.0.0.1") faults.push(request.url());
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return context.newPage();
}

/** Saves `NAME.png` in the folder `SCREENSHOTS`, if that variable is set. */
export async function screenshot(page, name, options) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  await page.screenshot({ path: join(folder, `${name}.png`), caret: "initial", ...options });
}

/** Calls `probe` until it gives something true, and returns that. */
export async function until(what, probe) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(50)) {
    const found = await probe();
    if (found) return found;
  }
  assert.fail(`gave up waiting for ${what}`);
}

const children = new Set();
// A hook that fails skips the test's other hooks, and a child that is left would keep the run from ending.
after(() => children.forEach((child) => child.kill("SIGKILL")));

/** Runs a program until the test `t` ends. */
export function run(t, program, args) {
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  const exit = once(child, "exit");
  children.add(child);
  t.after(() => (child.kill("SIGKILL"), exit));
  return { child, exit };
}

/** Runs `bunchwire --json ARGS` until the test `t` ends, and speaks to its console. */
export function start(t, ...args) {
  const { child, exit } = run(t, BUNCHWIRE, ["--json", ...args]);
  const [events, replies] = [[], []];
  createInterface(child.stdout).on("line", (line) => {
    const message = JSON.parse(line);
    ("event" in message ? events : replies).push(message);
  });
  return {
    exit,
    kill: () => (child.kill("SIGKILL"), exit),
    /** Stops the process where it is, with its sockets open, and gives what lets it go on. */
    freeze: () => (child.kill("SIGSTOP"), () => child.kill("SIGCONT")),
    /** Takes the first event of this name that `matches`. */
    event: (name, matches = () => true) =>
      until(`the event ${name}`, () => {
        const at = events.findIndex((it) => it.event === name && matches(it));
        return at >= 0 && events.splice(at, 1)[0];
      }),
    /** Runs a command that must succeed, and gives its reply. */
    async ask(line) {
      child.stdin.write(`${line}\n`);
      const reply = await until(`the reply to ${line}`, () => replies.shift());
      assert.ok(reply.ok, `${line}: ${reply.error}`);
      return reply;
    },
  };
}

/** Waits until an element that `selector` finds has this text or pattern. */
export const shown = (page, selector, hasText) =>
  page.locator(selector, { hasText }).first().waitFor();

/**
 * Has the page note what it writes on the canvas `id`. The result gives, for a text, where it was
 * in the last picture, as a share of the canvas's width and height.
 */
export async function watchLabels(page, id) {
  await page.addInitScript((id) => {
    const { prototype } = CanvasRenderingContext2D;
    const { fillText, scale } = prototype;
    window.labels = new Map();
    window.labelBoxes = [];
    // Each picture starts by scaling to the screen's density, and no text comes before the last scaling.
    prototype.scale = function (...factors) {
      if (this.canvas.id === id) [window.labels, window.labelBoxes] = [new Map(), []];
      scale.apply(this, factors);
    };
    prototype.fillText = function (text, x, y, ...rest) {
      const { clientWidth, clientHeight } = this.canvas;
      if (this.canvas.id === id) {
        window.labels.set(text, [x / clientWidth, y / clientHeight]);
        window.labelBoxes.push({ text, x, y, width: this.measureText(text).width });
      }
      fillText.call(this, text, x, y, ...rest);
    };
  }, id);
  return (text) => page.evaluate((text) => window.labels.get(text), text);
}

/** The texts in the last picture of `watchLabels` that match `pattern` and cover another such. */
export async function overprinted(page, pattern) {
  const boxes = (await page.evaluate(() => window.labelBoxes)).filter((it) =>
    pattern.test(it.text),
  );
  const covers = (a, b) =>
    a !== b && Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < 11;
  return boxes.filter((a) => boxes.some((b) => covers(a, b))).map(({ text }) => text);
}

/** Presses Tab until the focus is in `selector`, which must take no more than `most` presses. */
export async function tabTo(page, selector, most = 20) {
  for (let count = 0; count < most; count++) {
    await page.keyboard.press("Tab");
    if (await page.evaluate((it) => document.activeElement.closest(it) !== null, selector)) return;
  }
  assert.fail(`${selector} is more than ${most} tabs away`);
}

/** The texts in `scope` that are tiny, or that the window or an element cuts off at the side. */
export const illegible = (page, scope, except = ":not(*)") =>
  page.evaluate(
    ([scope, except]) => {
      const texts = document.createTreeWalker(document.querySelector(scope), NodeFilter.SHOW_TEXT);
      const faults = [];
      for (let text; (text = texts.nextNode());) {
        const [parent, range] = [text.parentElement, new Range()];
        range.selectNode(text);
        const { left, right, width } = range.getBoundingClientRect();
        if (!width || !text.data.trim() || parent.closest(except)) continue;
        const frames = [{ left: 0, right: document.documentElement.clientWidth }];
        for (let it = parent; it !== document.body; it = it.parentElement) {
          if (getComputedStyle(it).overflowX !== "visible") frames.push(it.getBoundingClientRect());
        }
        const size = parseFloat(getComputedStyle(parent).fontSize) * parent.currentCSSZoom;
        if (size < 11) faults.push(`${size} px: ${text.data}`);
        if (frames.some((it) => left < it.left - 1 || right > it.right + 1))
          faults.push(`cut off: ${text.data}`);
      }
      return faults;
    },
    [scope, except],
  );

export const SCREENS = {
  narrow: { width: 320, height: 568 },
  phone: { width: 390, height: 844 },
  "narrow-landscape": { width: 568, height: 320 },
  landscape: { width: 844, height: 390 },
  desktop: { width: 1280, height: 800 },
};
