// What every page's test needs: Chromium, and the `bunchwire` command.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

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

/**
 * A page in a new Chromium, which is closed when the test `t` ends. The test fails if any page
 * of that browser throws, or asks for anything that is not on this machine.
 */
export async function newPage(t, options = {}) {
  const browser = await chromium.launch({
    executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic"],
  });
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error().stack));
  context.on("request", (request) => {
    const { protocol, hostname } = new URL(request.url());
    if (protocol.startsWith("http") && hostname !== "127.0.0.1") faults.push(request.url());
  });
  t.after(async () => {
    await browser.close();
    assert.deepEqual(faults, []);
  });
  return context.newPage();
}

/** Saves `NAME.png` in the folder `SCREENSHOTS`, if that variable is set. */
export async function screenshot(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  await page.screenshot({ path: join(folder, `${name}.png`) });
}

/** Calls `probe` until it gives something true, and returns that. */
export async function until(what, probe) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(50)) {
    const found = await probe();
    if (found) return found;
  }
  assert.fail(`gave up waiting for ${what}`);
}

/** Runs `bunchwire --json ARGS` until the test `t` ends, and speaks to its console. */
export function start(t, ...args) {
  const child = spawn(BUNCHWIRE, ["--json", ...args], { stdio: ["pipe", "pipe", "inherit"] });
  const exit = once(child, "exit");
  t.after(() => (child.kill("SIGKILL"), exit));
  const [events, replies] = [[], []];
  createInterface(child.stdout).on("line", (line) => {
    const message = JSON.parse(line);
    ("event" in message ? events : replies).push(message);
  });
  return {
    exit,
    kill: () => (child.kill("SIGKILL"), exit),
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
    // Each picture starts by scaling to the screen's density, and no text comes before the last scaling.
    prototype.scale = function (...factors) {
      if (this.canvas.id === id) window.labels.clear();
      scale.apply(this, factors);
    };
    prototype.fillText = function (text, x, y, ...rest) {
      const { clientWidth, clientHeight } = this.canvas;
      if (this.canvas.id === id) window.labels.set(text, [x / clientWidth, y / clientHeight]);
      fillText.call(this, text, x, y, ...rest);
    };
  }, id);
  return (text) => page.evaluate((text) => window.labels.get(text), text);
}
