// bench.js SCENE... prints the cost of a tick that is followed by reading its poses, beside a bare one.
import { basename } from "node:path";
import { LocalWorld } from "taut-physics";
import { loadScene } from "taut-physics/node";

const [ROUNDS, TICKS] = [41, 30];
let sum = 0;

function time(world: LocalWorld, readPoses: boolean): number {
  const start = performance.now();
  for (let tick = 0; tick < TICKS; tick++) {
    world.step();
    if (!readPoses) continue;
    const { ids, positions, rotations } = world.changedBodies();
    for (let i = 0; i < ids.length; i++) sum += positions[3 * i + 1] + rotations[4 * i + 3];
  }
  return (performance.now() - start) / TICKS;
}

const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1];

for (const path of process.argv.slice(2)) {
  const scene = await loadScene(path);
  const [bare, read] = [await LocalWorld.create(scene), await LocalWorld.create(scene)];
  const rounds = Array.from({ length: ROUNDS }, () => [time(bare, false), time(read, true)]);
  const tick = median(rounds.map(([alone]) => alone)).toFixed(3);
  const ratio = median(rounds.map(([alone, both]) => both / alone)).toFixed(3);
  const count = read.changedBodies().ids.length;
  console.log(
    `TypeScript, ${basename(path)}: ${count} poses, bare tick ${tick} ms, ratio ${ratio}`,
  );
}
if (Number.isNaN(sum)) throw new Error("a pose is not a number");
