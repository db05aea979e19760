import assert from "node:assert/strict";
import {
  blue,
  cube,
  eventually,
  inCheckout,
  orange,
  photograph,
  reads,
  shareOf,
  viewerTest,
} from "./harness.mjs";

const BALLS = inCheckout("client/examples/two_wrecking_balls.json");
const gapOf = async (page, row) =>
  Number(await page.innerText(`#group-rows tr:nth-child(${row}) td:last-child`));

async function stepTo(page, tick) {
  const now = Number((await page.innerText("#tick")).replace("tick ", ""));
  for (let next = now + 1; next <= tick; ++next) {
    await page.keyboard.press("ArrowRight");
    if (next % 4 === 0 || next === tick) await reads(page, "#tick", new RegExp(`^tick ${next}$`));
  }
}

viewerTest("two wrecking balls differ until both have the defaults", async (studio) => {
  const { page, stop } = await studio.view(BALLS, "--paused");
  await stepTo(page, 108);
  await reads(page, "#stats", new RegExp(studio.taut("run", BALLS, "--ticks", "108").hash));
  assert.ok((await gapOf(page, 1)) > 50 && (await gapOf(page, 2)) < 1);
  for (const color of [orange, blue]) {
    for (const part of ["#stage", "#error-plot", "#cost-plot"]) {
      assert.ok((await shareOf(page, part, color)) > 0.0005, `${part} lacks ${color.name}`);
    }
  }
  await reads(page, "#rig-rows", /^body 201\s*direct, 4 sub-steps\s*load\s*\d+/);
  await photograph(page, "wrecking_balls");

  await page.selectOption("#coloring", "error");
  const red = (r, g, b) => r > 120 && g < 70 && b < 40;
  await eventually(async () => assert.ok((await shareOf(page, "#stage", red)) > 0.0001));
  await photograph(page, "joint_error");

  await page.selectOption("#solver", "automatic");
  await page.click("#restart");
  await reads(page, "#tick", /^tick 0$/);
  // The run before is still plotted, and no label reaches the plot's top or left edge.
  assert.ok((await shareOf(page, "#error-plot", orange)) > 0.0002);
  const edges = await page.$eval("#error-plot", (canvas) => {
    const pen = canvas.getContext("2d");
    const strips = [
      pen.getImageData(0, 0, canvas.width, 1),
      pen.getImageData(0, 0, 1, canvas.height),
    ];
    return strips.some(({ data }) => data.some(Boolean));
  });
  assert.equal(edges, false);
  await stepTo(page, 60);
  await reads(page, "#group-rows tr:first-child", /iterative\s+direct/);
  assert.ok((await gapOf(page, 1)) < 1);
  await photograph(page, "two_runs");

  await page.fill("#multiplier", "65");
  await page.keyboard.press("Enter");
  await reads(page, "#notice", /^multiplier: must be from 1 to 64/);
  await page.fill("#tolerance", "2000");
  await page.keyboard.press("Enter");
  await reads(page, "#notice", /^tolerance: .* to 1000 mm$/);
  assert.equal(await stop(), 0);
  await reads(page, "#notice", /not running/);
});

viewerTest(
  "a scene starts when the page opens, and 5,000 bodies take three draw calls",
  async (studio) => {
    const shapes = Array.from({ length: 300 }, (_, i) => ({
      id: i + 2,
      ...(i % 10 ? cube(0.25 + i / 2000) : { sphere: { radius: 0.3 + i / 3000 } }),
    }));
    const bodies = Array.from({ length: 5000 }, (_, i) => ({
      shape: 2 + (i % 300),
      group: 1 + (Math.floor(i / 625) % 3),
      position: [i % 25, 0.5 + Math.floor(i / 625), Math.floor(i / 25) % 25],
    }));
    const ground = { columns: 2, rows: 2, spacing_x: 224, spacing_z: 224, heights: [0, 0, 0, 0] };
    const scene = {
      groups: [{ id: 1 }, { id: 2 }, { id: 3 }],
      shapes: [{ id: 1, height_field: ground }, ...shapes],
      bodies: [{ shape: 1, motion: "static", position: [-100, 0, -100] }, ...bodies],
    };
    const { page } = await studio.view(studio.write("many.json", scene), "--history-ticks", "0");
    await reads(page, "#tick", /tick \d\d/);
    await page.click("#play");
    await reads(page, "#play", /Play/);
    await reads(page, "#stats", /bodies 5001 · draw calls 3 /);
    assert.ok((await shareOf(page, "#stage", orange)) > 0.02);
    await photograph(page, "five_thousand");
  },
);

viewerTest("every kind of shape is drawn, and coloured by sleep", async (studio) => {
  const points = [
    [-0.5, -0.3, -0.5],
    [0.5, -0.3, -0.5],
    [0, -0.3, 0.6],
    [0, 0.6, 0],
  ];
  const kinds = [
    cube(0.4),
    { sphere: { radius: 0.4 } },
    { capsule: { radius: 0.2, half_height: 0.3 } },
    { cylinder: { radius: 0.4, half_height: 0.3 } },
    { convex_hull: { points } },
    { compound: { children: [cube(0.25), { convex_hull: { points }, position: [0, 0.5, 0] }] } },
    {
      mesh: {
        vertices: points,
        indices: [
          [0, 3, 1],
          [1, 3, 2],
          [2, 3, 0],
        ],
      },
    },
    {
      height_field: {
        columns: 3,
        rows: 3,
        spacing_x: 0.5,
        spacing_z: 0.5,
        heights: [0, 0.3, 0, 0, 0.2, 0, 0, 0, 0],
        holes: [3],
      },
    },
  ];
  const place = (i) => [1.5 * (i % 4), 1.5 * Math.floor(i / 4), 0];
  const scene = {
    settings: { gravity: [0, 0, 0] },
    shapes: kinds.map((kind, i) => ({ id: i + 1, ...kind })),
    bodies: [
      ...kinds.map((_, i) => ({
        shape: i + 1,
        position: place(i),
        motion: i < 6 ? "dynamic" : "kinematic",
      })),
      { shape: 1, position: place(8), motion: "static", presence: "sensor" },
      { position: place(9), motion: "static" },
    ],
  };
  const { page } = await studio.view(studio.write("shapes.json", scene), "--paused");
  await page.selectOption("#coloring", "sleep");
  await eventually(async () => assert.ok((await shareOf(page, "#stage", orange)) > 0.01));
  await photograph(page, "shapes");
  await page.click("#play");
  await eventually(async () => assert.equal(await shareOf(page, "#stage", orange), 0));
  assert.ok((await shareOf(page, "#stage", blue)) > 0.01);
});

viewerTest("joints, contacts and bounds are drawn when asked for", async (studio) => {
  const { page } = await studio.view(inCheckout("client/examples/door_and_press.json"), "--paused");
  const green = (r, g, b) => g > 180 && r < 90 && b < 130;
  const cyan = (r, g, b) => r < 70 && g > 170 && b > 180;
  for (const [box, color] of [
    ["#constraints", green],
    ["#bounds", cyan],
  ]) {
    assert.equal(await shareOf(page, "#stage", color), 0);
    await page.check(box);
    await eventually(async () => assert.ok((await shareOf(page, "#stage", color)) > 0));
  }
  await stepTo(page, 8);
  await photograph(page, "guides");

  const { page: crates } = await studio.view(BALLS, "--paused");
  const yellow = (r, g, b) => r > 245 && g > 195 && b < 70;
  await stepTo(crates, 4);
  assert.equal(await shareOf(crates, "#stage", yellow), 0);
  await crates.check("#contacts");
  await eventually(async () => assert.ok((await shareOf(crates, "#stage", yellow)) > 0));
});
