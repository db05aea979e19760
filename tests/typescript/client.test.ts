// Against real servers.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { after, type TestContext, test } from "node:test";
import { LocalWorld, type v1, WorldCopy } from "taut-physics";
import { Client, type Mirror, PrivateServer } from "taut-physics/node";
import { crowd, inCheckout, refusal, SCENE } from "./support.js";

const server = await PrivateServer.start();
const client = server.connect();
after(async () => {
  client.close();
  await server.stop();
});

/** For what a private server cannot do. */
async function startServer(t: TestContext, ...flags: string[]) {
  const child = spawn(inCheckout("build/bin/tautd"), flags, {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const exit = once(child, "exit");
  t.after(() => child.kill("SIGKILL"));
  const [line] = await once(child.stdout, "data");
  return {
    address: String(line).trim().split(" ").at(-1) as string,
    kill: () => child.kill("SIGKILL") && exit,
  };
}

async function nextSnapshot(mirror: Mirror, tick: bigint): Promise<v1.WatchWorldResponse> {
  for (const snapshots = mirror[Symbol.asyncIterator](); ; ) {
    const { value, done } = await snapshots.next();
    assert.ok(!done);
    if (value.version?.tick === tick) return value;
  }
}

test("a local world and a server's have the same bits, and share saves", async () => {
  const remote = await client.createWorld("same", { scene: SCENE });
  using local = await LocalWorld.create(SCENE);
  const batch = {
    commands: [
      { applyImpulse: { id: 2, impulse: { x: 900 } } },
      { createBody: { shape: 3, position: { y: 9 } } },
    ],
  };
  assert.deepEqual(await remote.apply(batch), local.apply(batch));
  for (let tick = 0; tick < 30; tick++) local.step();
  assert.equal((await remote.step({ ticks: 30 })).version?.hash, local.version.hash);
  assert.deepEqual(
    (await remote.read("getBody", { id: 2 })).body,
    local.read("getBody", { id: 2 }).body,
  );

  using fromServer = await LocalWorld.load(await remote.save());
  const fromLocal = await client.loadWorld("loaded", local.save());
  fromServer.step();
  assert.equal((await fromLocal.step({ ticks: 1 })).version?.hash, fromServer.version.hash);
});

test("refusals have their code and field", async () => {
  const scene = { bodies: [{ mass: -1 }] };
  await assert.rejects(
    client.createWorld("bad", { scene }),
    refusal("INVALID_ARGUMENT", "scene.bodies[0].mass"),
  );
  await assert.rejects(client.world("é").step({}), { name: "TautError" });
  await assert.rejects(client.loadWorld("bad", new Uint8Array(9)), { name: "TautError" });
  await assert.rejects(client.world("none").save(), refusal("NOT_FOUND", "world"));
  const world = await client.createWorld("refusals");
  await assert.rejects(
    world.apply({ commands: [{ wakeBody: { id: 1 } }] }),
    refusal("NOT_FOUND", "batches[0].commands[0].wake_body.id"),
  );
  await assert.rejects(
    // @ts-expect-error
    client.createWorld("bad", { clock: "realtime" }),
    refusal("INVALID_ARGUMENT", "clock"),
  );
});

test("a step stream answers in order, and its replies add up to the world", async () => {
  const world = await client.createWorld("streamed", { scene: SCENE });
  using stream = world.stepStream();
  const copy = new WorldCopy();
  copy.apply(await stream.step({ report: "full" }));
  await world.apply({ commands: [{ deleteBody: { id: 2 } }] });
  // @ts-expect-error
  await assert.rejects(stream.step({ tics: 1 }), refusal("INVALID_ARGUMENT", "tics"));

  const replies = await Promise.all(Array.from({ length: 40 }, () => stream.step({ ticks: 1 })));
  assert.deepEqual(
    replies.map(({ version }) => Number(version?.tick)),
    replies.map((_, i) => i + 1),
  );
  for (const reply of replies) copy.apply(reply);
  const whole = new WorldCopy();
  whole.apply(await world.step({ report: "full" }));
  assert.deepEqual([...copy.bodies.keys()], [1, 3]);
  assert.deepEqual(copy, whole);
  const { state } = await world.read("getConstraint", { id: 1 });
  assert.equal(copy.constraints.get(1)?.angle, Math.fround(state?.angle as number));

  const [before, refused, later] = await Promise.allSettled(
    [{}, { ticks: 1e6 }, {}].map((request) => stream.step(request)),
  );
  assert.equal(before.status, "fulfilled");
  for (const result of [refused, later])
    assert.match((result as PromiseRejectedResult).reason.message, /ticks/);
});

test("closing a client ends its streams", async () => {
  await client.createWorld("closing");
  const other = server.connect();
  const stream = other.world("closing").stepStream();
  const snapshots = other.world("closing").mirror()[Symbol.asyncIterator]();
  await Promise.all([stream.step({}), snapshots.next()]);
  other.close();
  await assert.rejects(snapshots.next(), { code: "CANCELLED" });
  await assert.rejects(stream.step({}), { code: "CANCELLED" });
  await assert.rejects(other.call("getServer", {}), { code: "CANCELLED" });
});

test("a mirror joins the parts of a snapshot, and ends with its world", async () => {
  const world = await client.createWorld("crowd", { scene: crowd(9000) });
  const mirror = world.mirror();
  const sizes = [];
  for await (const snapshot of mirror) {
    sizes.push(snapshot.changes?.bodies?.ids.length, mirror.bodies.size);
    await world.delete();
  }
  assert.deepEqual(sizes, [9000, 9000]);
  await assert.rejects(nextSnapshot(world.mirror(), 0n), refusal("NOT_FOUND", "world"));
});

test("a mirror follows its interest, with rounded poses", async () => {
  const world = await client.createWorld("rounded", { scene: SCENE });
  using mirror = world.mirror({ interest: { bodies: [2, 3] }, precision: 0.001 });
  await nextSnapshot(mirror, 0n);
  const exact = new WorldCopy();
  exact.apply(await world.step({ ticks: 15 }));
  assert.ok((await nextSnapshot(mirror, 15n)).movingBodies.length > 0);
  for (const id of [2, 3]) {
    const [rounded, whole] = [mirror, exact].map(({ bodies }) => bodies.get(id) ?? assert.fail());
    for (const key of ["position", "rotation"] as const) {
      assert.ok(
        rounded[key].every((value, i) => Math.abs(value - whole[key][i]) < 1e-3),
        key,
      );
    }
  }
  mirror.change({ interest: { bodies: [1] } });
  assert.deepEqual((await nextSnapshot(mirror, 15n)).leftBodies, [2, 3]);
  assert.deepEqual([...mirror.bodies.keys(), ...mirror.constraints.keys()], [1]);
});

test("a mirror follows its world through a restart, for as long as its patience", async (t) => {
  const flags = ["--listen", `unix:${resolve("restart.sock")}`, "--data-dir", "restart"];
  const first = await startServer(t, ...flags);
  using client = new Client(first.address);
  const world = await client.createWorld("kept", { scene: SCENE });
  using mirror = world.mirror();
  using impatient = world.mirror({ patienceMs: 100 });
  await world.step({ ticks: 5 });
  await Promise.all([nextSnapshot(mirror, 5n), nextSnapshot(impatient, 5n)]);

  await first.kill();
  const resumed = nextSnapshot(mirror, 5n);
  await assert.rejects(nextSnapshot(impatient, 6n), { code: "UNAVAILABLE" });
  await startServer(t, ...flags);
  assert.ok((await resumed).historyGone);
  const { version } = await world.step({ ticks: 1 });
  await nextSnapshot(mirror, 6n);
  assert.equal(mirror.version?.hash, version?.hash);
});

test("a token travels over TLS, and never in the clear", async (t) => {
  const token = "0123456789abcdef0123456789abcdef";
  writeFileSync("tokens", `game ${token} admin:*\n`, { mode: 0o600 });
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=localhost -keyout key.pem -out cert.pem";
  execFileSync("openssl", request.split(" "), { stdio: "ignore" });
  const flags = "--listen 127.0.0.1:0 --token-file tokens --tls-cert cert.pem --tls-key key.pem";
  const address = (await startServer(t, ...flags.split(" "))).address.replace(
    "127.0.0.1",
    "localhost",
  );
  const tls = { ca: readFileSync("cert.pem") };
  using trusted = new Client(address, { token, tls });
  using stranger = new Client(address, { tls });
  assert.deepEqual((await trusted.call("listWorlds", {})).worlds, []);
  await assert.rejects(stranger.call("listWorlds", {}), { code: "UNAUTHENTICATED" });
  // It is refused before any connection is made.
  assert.throws(() => new Client("physics.invalid:8288", { token }), /in the clear/);
});

test("a private server that cannot start says so", async () => {
  await assert.rejects(PrivateServer.start(["--threads", "none"]), /did not start/);
});
