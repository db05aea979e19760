import assert from "node:assert/strict";
import { test } from "node:test";
import { LocalWorld, v1, WorldCopy } from "taut-physics";
import { crowd, refusal, SCENE } from "./support.js";

test("the flat arrays are those of the message, and outlast later calls", async () => {
  using world = await LocalWorld.create(SCENE);
  assert.equal(world.changedBodies().ids.length, 0);
  world.step();
  const bodies = world.changedBodies();
  const { $typeName: _, ...expected } = world.changes({ withBodies: true }).bodies as v1.BodyStates;
  assert.equal(world.changes().bodies, undefined);
  assert.deepEqual([...world.allBodies().ids], [1, 2, 3]);

  // This makes the module's memory grow.
  using large = await LocalWorld.create(crowd(30_000));
  assert.equal(large.allBodies().positions[3 * 29_999], 29_999);

  assert.deepEqual(expected.ids, [2, 3]);
  assert.deepEqual(
    Object.fromEntries(Object.entries(bodies).map(([name, array]) => [name, [...array]])),
    expected,
  );
});

test("it raises events, answers queries and goes back", async () => {
  using world = await LocalWorld.create(SCENE, { historyTicks: 60 });
  const copy = new WorldCopy();
  const kinds = [];
  for (let tick = 0; tick < 60; tick++) {
    world.step();
    kinds.push(...world.changes().events.map(({ kind }) => kind));
    copy.apply({ changes: world.changes({ withBodies: true }) });
  }
  assert.deepEqual(kinds, [v1.EventKind.CONTACT_BEGAN]);
  assert.equal(copy.bodies.get(2)?.position[1].toFixed(1), "0.5");
  const ray = { origin: [0, 9, 0], direction: [0, -1, 0], maxDistance: 20 } as const;
  assert.equal(world.read("query", { queries: [{ ray }] }).answers[0].hits[0].body, 2);

  const { hash } = world.version;
  world.rewind({ tick: 10 });
  assert.equal(world.version.tick, 10n);
  while (world.version.tick < 60n) world.step();
  assert.equal(world.version.hash, hash);
});

test("a refusal names the field, and changes nothing", async () => {
  using world = await LocalWorld.create(SCENE);
  const before = world.version;
  const commands = [{ deleteBody: { id: 2 } }, { deleteBody: { id: 9 } }];
  assert.throws(
    () => world.apply({ commands }),
    refusal("NOT_FOUND", "batches[0].commands[1].delete_body.id"),
  );
  assert.throws(() => world.read("getBody", { id: 9 }), refusal("NOT_FOUND", "id"));
  // @ts-expect-error
  assert.throws(() => world.read("deleteWorld", {}), /only reads a world/);
  assert.deepEqual(world.version, before);

  await assert.rejects(
    LocalWorld.create({ bodies: [{ mass: -1 }] }),
    refusal("INVALID_ARGUMENT", "bodies[0].mass"),
  );
  await assert.rejects(
    LocalWorld.create({}, { historyTicks: 0.5 }),
    refusal("INVALID_ARGUMENT", "historyTicks"),
  );
  await assert.rejects(
    // @ts-expect-error
    LocalWorld.create({}, { history: 5 }),
    refusal("INVALID_ARGUMENT", "history"),
  );
  await assert.rejects(LocalWorld.load(world.save().subarray(0, 100)), { name: "TautError" });
});

test("a closed world refuses calls", async () => {
  const world = await LocalWorld.create();
  world.close();
  world.close();
  assert.throws(() => world.step(), refusal("FAILED_PRECONDITION", "", /closed/));
});

test("when memory runs out its worlds are lost, and new ones start afresh", async () => {
  const first = await LocalWorld.create(SCENE);
  const save = first.save();
  const worlds = [];
  using large = await LocalWorld.create(crowd(5000));
  const filler = large.save();
  // To fill it all with worlds would take half a minute.
  const inside = await import(new URL("engine.js", import.meta.resolve("taut-physics")).href);
  const engine = await inside.workingEngine();
  engine.allocate(2 ** 31 - engine.memory.byteLength - 2 ** 24);
  await assert.rejects(
    async () => {
      for (;;) worlds.push(await LocalWorld.load(filler));
    },
    refusal("INTERNAL", "", /2 GiB/),
  );
  assert.throws(() => first.step(), refusal("INTERNAL", "", /2 GiB/));
  first.close();
  using again = await LocalWorld.load(save);
  again.step();
  assert.equal(again.version.tick, 1n);
});
