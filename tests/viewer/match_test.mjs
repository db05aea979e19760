import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import {
  eventually,
  inCheckout,
  LONE_CUBE,
  photograph,
  reads,
  tickOf,
  viewerTest,
} from "./harness.mjs";

const DEMOLITION = inCheckout("client/examples/demolition.json");

viewerTest(
  "looking at a match that a game steps, and at its past, changes nothing",
  async (studio) => {
    await studio.startServer();
    studio.taut("create", "match", DEMOLITION, "--history-ticks", "100");
    const { page } = await studio.view("match");
    await reads(page, "#play", /Start clock/);
    const hashes = [1, 2].map(() => studio.taut("step", "match", "20").version.hash);
    await reads(page, "#tick", /^tick 40$/);
    await reads(page, "#play", /Pause/);
    await page.fill("#scrub", "20");
    await reads(page, "#stats", new RegExp(hashes[0]));

    const { version } = studio.taut("step", "match", "150");
    await reads(page, "#notice", /is at tick 190/);
    await page.fill("#scrub", "40");
    await reads(page, "#stats", new RegExp(hashes[1]));
    await photograph(page, "past_of_a_match");
    await page.click("#play");
    await reads(page, "#tick", /^tick 190$/);
    const after = studio.taut("show", "match");
    assert.deepEqual([after.clock, after.version], ["manual", version]);
  },
);

viewerTest("the read role is enough to look at a match and its past", async (studio) => {
  const file = (name, text) => {
    writeFileSync(join(studio.directory, name), text);
    return join(studio.directory, name);
  };
  const [game, guest] = ["a", "b"].map((letter) => letter.repeat(32));
  const tokens = file("tokens", `game ${game} admin:*\nguest ${guest} read:*\n`);
  const { line } = await studio.start("tautd", "--listen", "127.0.0.1:0", "--token-file", tokens);
  studio.environment.TAUT_SERVER = line.replace("listening on ", "");
  studio.environment.TAUT_CLIENT_TOKEN_FILE = file("game", game);
  studio.taut("create", "match", DEMOLITION, "--history-ticks", "100");
  const { hash } = studio.taut("step", "match", "20").version;
  studio.taut("step", "match", "20");
  const { page } = await studio.view("match", "--token-file", file("guest", guest));
  await page.fill("#scrub", "20");
  await reads(page, "#stats", new RegExp(hash));
  await page.click("#play");
  await reads(page, "#tick", /^tick 40$/);
  assert.ok(await page.isHidden("#notice"));
});

viewerTest("pausing a real-time match holds only the picture", async (studio) => {
  await studio.startServer();
  studio.taut("create", "match", DEMOLITION, "--history-ticks", "100", "--real-time");
  const { page } = await studio.view("match");
  await page.click("#play");
  await reads(page, "#notice", /This is the past/);
  const held = await tickOf(page);
  await eventually(() => assert.ok(studio.taut("show", "match").version.tick > held + 20));
  assert.equal(await tickOf(page), held);
});

viewerTest("a body that a batch was stamped to make appears", async (studio) => {
  await studio.startServer();
  studio.taut("create", "toy", studio.write("cube.json", LONE_CUBE));
  const commands = [{ delete_body: { id: 7 } }, { create_body: { id: 8, name: "new", shape: 1 } }];
  const request = { world: "toy", batches: [{ tick: 5, source: "game", commands }] };
  const address = studio.environment.TAUT_SERVER;
  const grpcurl = [
    "-plaintext",
    "-d",
    JSON.stringify(request),
    address,
    "taut.v1.WorldService/Step",
  ];
  execFileSync("grpcurl", grpcurl);
  const { page } = await studio.view("toy");
  studio.taut("step", "toy", "9");
  await page.locator("#names option", { hasText: "new" }).waitFor({ state: "attached" });
});

viewerTest("an old picture is never shown as the present", async (studio) => {
  const server = await studio.startServer();
  studio.taut("create", "toy", studio.write("cube.json", LONE_CUBE), "--real-time");
  const { page, url } = await studio.view("toy");
  server.kill("SIGSTOP");
  await reads(page, "#notice", /does not answer/).finally(() => server.kill("SIGCONT"));
  await page.locator("#notice").waitFor({ state: "hidden" });

  await page.goto("about:blank");
  await setTimeout(3500);
  const { tick } = studio.taut("show", "toy").version;
  await page.goto(url.href);
  await reads(page, "#stats", /bodies/);
  assert.ok((await tickOf(page)) >= tick);
});
