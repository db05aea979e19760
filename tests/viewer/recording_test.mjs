import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, inCheckout, order, photograph, reads, viewerTest } from "./harness.mjs";

viewerTest(
  "a recording is scrubbed across its keyframes, stepped and played to its end",
  async (studio) => {
    const file = join(studio.directory, "wall.rec");
    studio.taut(
      "run",
      inCheckout("client/examples/demolition.json"),
      "--ticks",
      "1500",
      "--record",
      file,
    );
    const { page } = await studio.view(file, "--paused");
    const last = Number(await page.getAttribute("#scrub", "max"));

    let previous = "tick 0";
    for (const place of [last - 30, 80, 700, 60]) {
      await page.fill("#scrub", `${place}`);
      await reads(page, "#tick", new RegExp(`^(?!${previous}$)`));
      previous = await page.innerText("#tick");
      const tick = Number(previous.replace("tick ", ""));
      assert.ok(Math.abs(tick - place) <= last - 1500);
      await reads(
        page,
        "#stats",
        new RegExp(studio.taut("replay", file, "--tick", `${tick}`).version.hash),
      );
    }
    await page.click("#step");
    await reads(page, "#tick", /^tick 61$/);
    await reads(page, "#group-rows", /chain/);
    assert.ok(await page.isDisabled("#solver"));
    await photograph(page, "recording");

    await page.fill("#scrub", `${last - 30}`);
    await page.click("#play");
    await reads(page, "#tick", /^tick 1500$/);
    await reads(page, "#play", /Play/);
  },
);

viewerTest("the pinned recording of the first format is shown", async (studio) => {
  const { page } = await studio.view(inCheckout("tests/transfer/fixtures/format1.rec"), "--paused");
  await page.fill("#scrub", await page.getAttribute("#scrub", "max"));
  await reads(page, "#tick", /^tick [1-9]/);
  await reads(page, "#stats", /bodies [1-9]/);
});

viewerTest(
  "Back undoes Step in a recording that has edits, and damage is named",
  async (studio) => {
    const file = join(studio.directory, "damaged.rec");
    const whole = readFileSync(inCheckout("tests/transfer/fixtures/format1.rec"));
    writeFileSync(file, Buffer.concat([whole, Buffer.alloc(100)]));
    const { page, url } = await studio.view(file, "--paused");
    const places = [];
    for (let step = 0; step < 8; ++step) {
      places.push(await page.inputValue("#scrub"));
      await order(url, "step");
      await eventually(async () => assert.notEqual(await page.inputValue("#scrub"), places.at(-1)));
    }
    for (const place of places.reverse()) {
      await page.click("#back");
      await eventually(async () => assert.equal(await page.inputValue("#scrub"), place));
    }
    await reads(page, "#notice", /damaged.*whole up to/);
  },
);
