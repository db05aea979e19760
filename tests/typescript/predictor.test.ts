import assert from "node:assert/strict";
import { test } from "node:test";
import { type input, LocalWorld, Predictor } from "taut-physics";
import { refusal, SCENE } from "./support.js";

const KICK: input.Batch = { commands: [{ applyImpulse: { id: 2, impulse: [0, 5000, 0] } }] };

test("a predictor foresees its host, and heals", async () => {
  const host = await LocalWorld.create(SCENE, { historyTicks: 30 });
  const predictor = await Predictor.create();
  predictor.preload(SCENE);
  let cursor: Uint8Array = new Uint8Array();
  let feedback: Uint8Array | undefined = predictor.join();
  const run = (ticks: number) => {
    for (let i = 0; i < ticks; i++) {
      host.step();
      const interest = { bodies: [2] };
      const update = host.updatePlayer({
        interest,
        source: "me",
        cursor,
        feedback: feedback && [feedback],
      });
      for (const packet of update.packets) predictor.receive(packet);
      [cursor, feedback] = [update.cursor, predictor.takeFeedback()];
    }
  };
  run(40);
  const tick = predictor.step(KICK);
  for (let i = 0; i < 9; i++) predictor.step();
  const foreseen = predictor.smoothedBodies();
  assert.deepEqual([...foreseen.ids], [1, 2]);
  assert.ok(predictor.smoothedBodies(0.5).positions[4] < foreseen.positions[4]);

  run(5);
  host.apply({ ...KICK, tick, source: "me" });
  run(5);
  assert.deepEqual(foreseen.positions, host.allBodies().positions.slice(0, 6));
  assert.deepEqual(predictor.bodies(), foreseen);
  assert.equal(
    predictor.snapshot().read("getBody", { id: 2 }).body?.body?.position?.y,
    foreseen.positions[4],
  );

  predictor.injectDesync(KICK);
  run(10);
  const { confirmedHash, ...status } = predictor.status;
  assert.equal(
    confirmedHash,
    host.updatePlayer({ interest: { bodies: [2] }, cursor }).confirmedHash,
  );
  const ticks = { tick: 60, serverTick: 60, confirmedTick: 48 };
  assert.deepEqual(status, { ...ticks, desyncs: 1, restarts: 1, ready: true, inStep: true });
});

test("a predictor refuses what is wrong", async () => {
  await assert.rejects(
    Predictor.create({ snapDistance: -1 }),
    refusal("INVALID_ARGUMENT", "snap_distance"),
  );
  const predictor = await Predictor.create();
  assert.throws(() => predictor.receive(new Uint8Array(20)), refusal("INVALID_ARGUMENT", "packet"));
  assert.throws(() => predictor.step(), refusal("FAILED_PRECONDITION", "", /no state/));
  predictor.close();
  assert.throws(() => predictor.join(), refusal("FAILED_PRECONDITION", "", /closed/));
});
