import assert from "node:assert/strict";
import {
  cube,
  eventually,
  inCheckout,
  order,
  photograph,
  reads,
  shareOf,
  viewerTest,
} from "./harness.mjs";

const FLOOR = { id: 1, shape: 1, motion: "static", position: [0, -1, 0] };
const SHAPES = [
  { id: 1, box: { half_extents: [500, 1, 500] } },
  { id: 2, sphere: { radius: 0.3 } },
];
const warm = (red, green, blue) => red > 90 && red > green + 15 && green > blue + 25;

async function skip(page, url, ticks) {
  for (let tick = 0; tick < ticks; ++tick) await order(url, "step");
  await reads(page, "#tick", new RegExp(`^tick ${ticks}$`));
}

viewerTest("a car that drives off, and a ball that falls, stay in view", async (studio) => {
  const ball = {
    shapes: SHAPES,
    bodies: [FLOOR, { shape: 2, position: [0, 5, 0], allow_sleep: false }],
  };
  const car = {
    shapes: [SHAPES[0], { id: 2, box: { half_extents: [0.9, 0.5, 2.1] } }],
    bodies: [FLOOR, { shape: 2, position: [0, 0.8, 0], linear_velocity: [0, 0, 20], vehicle: {} }],
  };
  for (const [name, file] of [
    ["car", studio.write("car.json", car)],
    ["ball", studio.write("ball.json", ball)],
  ]) {
    const { page, url } = await studio.view(file, "--paused");
    await page.selectOption("#coloring", "sleep");
    await skip(page, url, 150);
    await eventually(async () => assert.ok((await shareOf(page, "#stage", warm)) > 0.003, name));
    await photograph(page, `framing_${name}`);
  }
});

viewerTest("a body is found by name, and followed", async (studio) => {
  const bodies = [
    { id: 4, name: "post", shape: 2, position: [0, 0, 0] },
    { id: 5, name: "Rocket", shape: 2, position: [90, 0, 0], linear_velocity: [0, 50, 0] },
  ];
  const scene = { settings: { gravity: [0, 0, 0] }, shapes: SHAPES, bodies };
  const { page, url } = await studio.view(studio.write("two.json", scene), "--paused");
  await page.selectOption("#coloring", "sleep");
  for (const [asked, part, pattern] of [
    ["tram", "#notice", /no body "tram"/],
    ["4", "#body-title", /^Body 4 post$/],
    ["rock", "#body-title", /^Body 5 Rocket$/],
  ]) {
    await page.fill("#find", asked);
    await page.keyboard.press("Enter");
    await reads(page, part, pattern);
  }
  await skip(page, url, 20);
  const bright = (red, green) => red > 110 && green > 90;
  assert.ok((await shareOf(page, "#stage", bright)) > 0.01);
  await photograph(page, "follow");
});

viewerTest("terrain takes shadows", async (studio) => {
  const shapes = [
    {
      id: 1,
      height_field: { columns: 2, rows: 2, spacing_x: 60, spacing_z: 60, heights: [0, 0, 0, 0] },
    },
    { id: 2, ...cube(0.5) },
  ];
  const bodies = [
    { shape: 1, motion: "static", position: [-30, 0, -30] },
    { shape: 2, position: [0, 1.5, 0] },
  ];
  const { page } = await studio.view(studio.write("terrain.json", { shapes, bodies }), "--paused");
  await photograph(page, "terrain");
  const shade = (red, green, blue) => red > 35 && red < 66 && blue - red < 20 && green >= red;
  assert.ok((await shareOf(page, "#stage", shade)) > 0.01);
});

viewerTest("the time bar fits a narrow window, and its slider keeps its size", async (studio) => {
  const { page, url } = await studio.view(
    inCheckout("client/examples/recipes/car.json"),
    "--paused",
  );
  await skip(page, url, 9);
  const before = await page.locator("#scrub").boundingBox();
  await page.fill("#scrub", "4");
  await reads(page, "#tick", /^tick 4$/);
  assert.deepEqual(await page.locator("#scrub").boundingBox(), before);
  for (const width of [780, 400]) {
    await page.setViewportSize({ width, height: 700 });
    assert.ok(await page.$eval("footer", (bar) => bar.scrollWidth <= bar.clientWidth));
    await photograph(page, `width_${width}`);
  }
});

viewerTest("a restart reads the file again, and survives a mistake in it", async (studio) => {
  const write = (...bodies) => studio.write("edited.json", { shapes: SHAPES, bodies });
  const { page } = await studio.view(write(FLOOR), "--paused");
  write(FLOOR, { shape: 2, mass: -1 });
  await page.click("#restart");
  await reads(page, "#notice", /edited\.json: .*mass/);
  write(FLOOR, { shape: 2, position: [0, 1, 0] });
  await page.click("#restart");
  await reads(page, "#stats", /bodies 2 /);
});

viewerTest("a paused drag stops at the floor", async (studio) => {
  await studio.startServer();
  const bodies = [FLOOR, { id: 2, shape: 2, position: [0, 2, 0] }];
  studio.taut("create", "toy", studio.write("ball.json", { shapes: SHAPES, bodies }));
  const { url } = await studio.view("toy");
  for (const x of [1, 3]) {
    await order(url, "drag", { body: 2, point: {}, target: { x, y: -9 } });
    const { position } = studio.taut("show", "toy", "--body", "2").body.body;
    assert.ok(
      Math.abs(position.x - x) < 0.01 && Math.abs(position.y - 0.3) < 0.01,
      JSON.stringify(position),
    );
  }
});
