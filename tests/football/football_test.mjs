// Plays the example game in two pages of headless Chromium. scripts/check-ports builds it first.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createRequire } from "node:module";
import { after, test } from "node:test";
import { startGame } from "../../build/football/dist/server.js";

const load = (folder, name) =>
  createRequire(new URL(`../../build/${folder}/`, import.meta.url))(name);
const { WebSocket } = load("football", "ws");
const [RED, BLUE, BALL, RED_CAR] = [100, 101, 2, 5];

const server = await startGame(0);
const confirmed = new Set();
server.match.onConfirmed = (body, tick, hash) => confirmed.add(`${body} ${tick} ${hash}`);
const browser = await load("viewer", "playwright-core").chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"],
});
after(async () => {
  await browser.close();
  await server.stop();
});

const errors = [];
async function join(body) {
  const page = await browser.newPage({ viewport: { width: 760, height: 500 } });
  page.setDefaultTimeout(90_000);
  page.on("pageerror", (error) => errors.push(error));
  await page.goto(server.url);
  await page.waitForFunction(() => globalThis.game);
  await page.fill("#lag", "150");
  await page.evaluate(() => {
    globalThis.at = (id) => {
      const i = game.drawn?.ids.indexOf(id) ?? -1;
      return i < 0 ? [] : [...game.drawn.positions.subarray(3 * i, 3 * i + 3)];
    };
    globalThis.key = (type, code) => dispatchEvent(new KeyboardEvent(type, { code }));
    globalThis.frame = () => new Promise(requestAnimationFrame);
    globalThis.hashes = new Map();
    const { predictor } = game.player;
    const receive = predictor.receive.bind(predictor);
    predictor.receive = (packet) => {
      receive(packet);
      hashes.set(predictor.status.confirmedTick, `${predictor.status.confirmedHash}`);
    };
  });
  await page.waitForFunction((id) => at(id).length > 0 && game.player.roundTripMs >= 145, body);
  return page;
}

const red = await join(RED);
const blue = await join(BLUE);
const shoot = (page, name) => page.screenshot({ path: `build/football/screenshots/${name}.png` });

test("a player's own input shows in the next frame, and later in the other's page", async () => {
  for (const [page, other, body] of [
    [red, blue, RED],
    [blue, red, BLUE],
  ]) {
    const [still, moved] = await page.evaluate(async (id) => {
      await frame();
      const first = at(id)[2];
      await frame();
      const second = at(id)[2];
      key("keydown", id === 100 ? "KeyS" : "KeyW");
      await frame();
      return [Math.abs(second - first), Math.abs(at(id)[2] - second)];
    }, body);
    assert.ok(still < 1e-5 && moved > 1e-3, `${still} m before the key, and ${moved} m after`);
    await other.waitForFunction((id) => Math.abs(at(id)[2]) > 4, body);
    await page.evaluate(() => dispatchEvent(new Event("blur")));
  }
  await shoot(red, "red");
});

test("a player runs to the ball and kicks it, and the other sees it go", async () => {
  const seen = blue.waitForFunction((id) => Math.hypot(at(id)[0], at(id)[2]) > 3, BALL);
  await red.evaluate(async (ball) => {
    const steer = (gap, less, more) => {
      key(gap < -0.3 ? "keydown" : "keyup", less);
      key(gap > 0.3 ? "keydown" : "keyup", more);
    };
    key("keydown", "KeyF");
    while (Math.hypot(at(ball)[0], at(ball)[2]) < 4) {
      const [[x, , z], [ballX, , ballZ]] = [at(game.player.body), at(ball)];
      steer(ballX - x, "KeyA", "KeyD");
      steer(ballZ - z, "KeyW", "KeyS");
      await frame();
    }
    dispatchEvent(new Event("blur"));
  }, BALL);
  await seen;
});

test("a player drives a car, and both pages see it go", async () => {
  await red.evaluate(() => key("keydown", "KeyI"));
  for (const page of [red, blue]) await page.waitForFunction((car) => at(car)[0] > -7, RED_CAR);
  await red.evaluate(() => dispatchEvent(new Event("blur")));
});

test("a goal is counted once, and the ball goes back to the middle", async () => {
  const [redGoals, blueGoals] = server.match.score;
  server.match.edit([
    { teleport: { id: BALL, position: [15.3, 1, 0] } },
    { setVelocity: { id: BALL } },
  ]);
  for (const page of [red, blue])
    await page.waitForFunction(
      ([id, goals]) => game.player.score[0] > goals && Math.abs(at(id)[0]) < 1,
      [BALL, redGoals],
    );
  await shoot(blue, "blue");
  assert.deepEqual(server.match.score, [redGoals + 1, blueGoals]);
});

test("the confirmed hashes are the server's, and the same in both pages", async () => {
  const [ofRed, ofBlue] = await Promise.all(
    [red, blue].map(async (page) => new Map(await page.evaluate(() => [...hashes]))),
  );
  for (const [body, hashes] of [
    [RED, ofRed],
    [BLUE, ofBlue],
  ]) {
    for (const [tick, hash] of hashes)
      assert.ok(confirmed.has(`${body} ${tick} ${hash}`), `${tick}`);
  }
  // On a busy machine, input from before a confirmed tick may come between the two pages' packets.
  const shared = [...ofBlue].filter(([tick, hash]) => ofRed.get(tick) === hash);
  assert.ok(
    shared.length > 20 && shared.length > 0.9 * ofBlue.size,
    `${shared.length} of ${ofBlue.size}`,
  );
  for (const page of [red, blue])
    assert.equal(await page.evaluate(() => game.player.predictor.status.desyncs), 0);
});

test("a desync heals without a whole state", async () => {
  const { restarts } = await blue.evaluate(() => game.player.predictor.status);
  await blue.click("#desync");
  await blue.waitForFunction(() => {
    const { desyncs, inStep } = game.player.predictor.status;
    return desyncs > 0 && inStep;
  });
  assert.equal(await blue.evaluate(() => game.player.predictor.status.restarts), restarts);
});

test("a bad message ends only its sender's game, and a player who leaves is gone", async () => {
  for (const [message, reason] of [
    ['{"tick": 5, "move": {"run": [1e99, 0], "jump": false}}', /not a move/],
    ["null", /not a move/],
    [Buffer.from("nonsense"), /feedback\[0\]: is damaged/],
  ]) {
    const socket = new WebSocket(server.url, { origin: new URL(server.url).origin });
    await once(socket, "open");
    socket.send(message);
    assert.match(String((await once(socket, "close"))[1]), reason);
  }
  await assert.rejects(once(new WebSocket(server.url), "open"), /401/);
  await blue.close();
  await red.waitForFunction(
    (id) => at(id).length === 0 && game.player.predictor.status.inStep,
    BLUE,
  );
  assert.deepEqual(errors, []);
});
