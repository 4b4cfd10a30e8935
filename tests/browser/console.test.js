import test from "node:test";
import { newPage, shown, until } from "./harness.js";
import { serve } from "./server.js";

test("the console completes and runs a game's own command", async (t) => {
  const [server, page] = await Promise.all([serve(t), newPage(t)]);
  await server.client("Ann Lee").event("joined");
  await page.goto(`http://${server.http}/?token=${server.token}`);
  await shown(page, "#players tr", /Ann Lee/);
  const completes = async (keys, line) => {
    await page.locator("#command").pressSequentially(keys);
    await page.press("#command", "Tab");
    await until(line, async () => (await page.inputValue("#command")) === line);
  };
  await completes("dem", "demo");
  await shown(page, "#log pre", /demoinfo\s+demomark/);
  await page.fill("#command", "");
  await completes("aw", "award ");
  await completes("a", 'award "Ann Lee" ');
  await page.keyboard.type("417\n");
  await shown(page, "#log pre", /^417$/);
});
