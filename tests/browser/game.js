// Getting a page into the sample game.

import assert from "node:assert/strict";
import { newPage, until } from "./harness.js";
import { serve } from "./server.js";

/** Without a graphics card, a small page leaves more time for the game. */
export const SMALL = { viewport: { width: 900, height: 560 } };

export const begin = (t, ...args) => Promise.all([serve(t, ...args), newPage(t, SMALL)]);

/** Drawing is most of a page's work, and it plays on without. */
export const stopDrawing = (page) =>
  page.addInitScript(() => (window.requestAnimationFrame = () => 0));

export const visit = (page, server, name) =>
  page.goto(`${server.site}/play?${new URLSearchParams({ PlayerName: name })}`);

export async function join(page, server, name) {
  await visit(page, server, name);
  await page
    .locator("#pawn, #trouble", { hasText: /^\d|:/ })
    .first()
    .waitFor({ state: "attached" });
  assert.equal(await page.textContent("#trouble"), "");
  return server.joined(name);
}

export const propsOf = async (end, actor) =>
  (await end.ask("actors")).actors.find(({ id }) => id === actor)?.props;

/** Has the page note its news, which may be gone before a test can look. The result takes the next. */
export async function watchNews(page) {
  await page.addInitScript(() => {
    window.news = [];
    new MutationObserver((changes) => {
      const added = changes.flatMap((it) => [...it.addedNodes]);
      window.news.push(
        ...added.filter((it) => it.className === "note").map((it) => it.textContent),
      );
    }).observe(document, { childList: true, subtree: true });
  });
  return () => until("news", () => page.evaluate(() => window.news.shift()));
}
