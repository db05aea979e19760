import assert from "node:assert/strict";
import {
  eventually,
  inCheckout,
  LONE_CUBE,
  middleOf,
  order,
  photograph,
  reads,
  viewerTest,
} from "./harness.mjs";

const DEMOLITION = inCheckout("client/examples/demolition.json");

viewerTest("scrubbing shows the true past of a live world, and changes nothing", async (studio) => {
  await studio.startServer();
  studio.taut("create", "match", DEMOLITION, "--history-ticks", "100");
  const hashes = [1, 2, 3].map(() => studio.taut("step", "match", "30").version.hash);
  const before = studio.taut("show", "match").version;
  const { page } = await studio.view("match");

  for (const place of [1, 0, 1, 2, 0]) {
    await page.fill("#scrub", `${30 * (place + 1)}`);
    await reads(page, "#stats", new RegExp(hashes[place]));
  }
  assert.deepEqual(studio.taut("show", "match").version, before);
  assert.ok(await page.isDisabled("#solver"));
  await page.click("#step");
  await reads(page, "#tick", /^tick 31$/);
  await page.click("#step");
  await page.dblclick("#back");
  await reads(page, "#tick", /^tick 30$/);

  await page.click("#rewind");
  await eventually(() => assert.equal(studio.taut("show", "match").version.hash, hashes[0]));
  await page.focus("#projection");
  await page.selectOption("#projection", "shock");
  const projection = () => studio.taut("groups", "match").groups[0].group.projection;
  await eventually(() => assert.equal(projection(), "shock"));
  // The arrow is the time bar's again, and a rewind keeps the quality.
  await page.keyboard.press("ArrowLeft");
  await reads(page, "#tick", /^tick 29$/);
  await page.click("#rewind");
  await eventually(() => assert.equal(studio.taut("show", "match").version.tick, 29));
  await eventually(() => assert.equal(projection(), "shock"));
  studio.taut("delete", "match");
  await reads(page, "#notice", /world/);
  studio.taut("create", "match", studio.write("cube.json", LONE_CUBE));
  await reads(page, "#stats", /bodies 1 /);
});

viewerTest("a body is picked, inspected, dragged and let go", async (studio) => {
  await studio.startServer();
  studio.taut("create", "toy", studio.write("cube.json", LONE_CUBE));
  const { page, stop } = await studio.view("toy");
  const height = () => studio.taut("show", "toy", "--body", "7").body.body.position.y;
  const joints = () => studio.taut("show", "toy").counts.constraints;
  const [x, y] = await middleOf(page);

  await page.mouse.click(x, y);
  await reads(page, "#inspector", /Body 7.*50000\.000, 2\.000, 0\.000.*Mass, kg\s+12/s);
  await photograph(page, "inspector");
  await page.mouse.click(20, y);
  await page.locator("#inspector").waitFor({ state: "hidden" });

  // Paused, it is carried.
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x, y - 100, { steps: 4 });
  await page.mouse.up();
  await eventually(() => assert.ok(height() > 2.15));
  assert.equal(joints(), 0);

  // Running, it is pulled.
  await page.click("#play");
  await reads(page, "#play", /Pause/);
  await page.mouse.move(x, y - 100);
  await page.mouse.down();
  await page.mouse.move(x, y - 90);
  await eventually(() => assert.equal(joints(), 1));
  await page.mouse.move(x, y + 200, { steps: 4 });
  await eventually(() => assert.ok(height() < 1.8));
  assert.equal(await stop(), 0);
  assert.equal(joints(), 0);
});

viewerTest("dragging the background orbits", async (studio) => {
  const { page } = await studio.view(studio.write("cube.json", LONE_CUBE), "--paused");
  const before = await page.locator("#stage").screenshot();
  await page.mouse.move(20, 300);
  await page.mouse.down();
  await page.mouse.move(120, 340, { steps: 3 });
  await page.mouse.up();
  await eventually(async () =>
    assert.ok(!before.equals(await page.locator("#stage").screenshot())),
  );
});

viewerTest("a body is let go when its page vanishes", async (studio) => {
  await studio.startServer();
  studio.taut("create", "toy", studio.write("cube.json", LONE_CUBE), "--real-time");
  const { page } = await studio.view("toy");
  const joints = () => studio.taut("show", "toy").counts.constraints;
  const [x, y] = await middleOf(page);
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 40, y);
  await eventually(() => assert.equal(joints(), 1));
  await page.close();
  await eventually(() => assert.equal(joints(), 0));
});

viewerTest("a rewind into a drag does not bring its servo back", async (studio) => {
  await studio.startServer();
  studio.taut("create", "toy", studio.write("cube.json", LONE_CUBE), "--history-ticks", "1024");
  const { url } = await studio.view("toy");
  await order(url, "play", { playing: true });
  await order(url, "drag", { body: 7, point: {}, target: { x: 50_000, y: 2 } });
  const during = studio.taut("pause", "toy");
  assert.equal(during.counts.constraints, 1);
  await order(url, "release");
  studio.taut("step", "toy", "5");
  await order(url, "seek", { place: during.version.tick });
  await order(url, "rewind");
  const after = studio.taut("show", "toy");
  assert.deepEqual([after.version.tick, after.counts.constraints], [during.version.tick, 0]);
});

viewerTest("names stay text", async (studio) => {
  const name = "<img src=x onerror=alert(1)>";
  const { page } = await studio.view(studio.write(`${name}.json`, { groups: [{ name }] }));
  assert.equal(await page.innerText("#title"), `${name}.json`);
  assert.equal(await page.innerText("#quality-title"), name);
  assert.equal(await page.locator("img").count(), 0);
});

viewerTest("a source that cannot be shown is refused with its cause", async (studio) => {
  await studio.startServer();
  for (const [source, message] of [
    ["absent", /world: .*absent/],
    ["no/such.json", /no\/such\.json: there is no such file/],
    [studio.write("bad.json", { bodies: [{ mass: -1 }] }), /bad\.json: line 1: bodies\[0\]\.mass/],
  ]) {
    assert.throws(() => studio.taut("view", source), { status: 1, stderr: message });
  }
});
