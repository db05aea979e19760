// build/wasm/run.mjs: steps a scene file as WebAssembly, and prints what `taut run --json` does.
import { parseArgs } from "node:util";
import { workingEngine } from "../engine.js";
import { LocalWorld } from "../local_world.js";
import { loadScene } from "./scene_file.js";

const MAX_TICKS = 100_000_000; // it keeps each tick's time

async function run(path: string, ticks: number): Promise<string> {
  const world = await LocalWorld.create(await loadScene(path));
  const times = new Float32Array(ticks);
  let events = 0;
  for (let tick = 0; tick < ticks; tick++) {
    const start = performance.now();
    world.step();
    times[tick] = performance.now() - start;
    events += world.changes().events.length;
  }
  times.sort();
  const engine = await workingEngine();
  const rounded = (ms: number) => Number(ms.toFixed(6));
  const report = {
    ticks,
    threads: 1,
    simd: engine.text(engine.run("taut_simd")),
    hash: world.version.hash.toString(16).padStart(16, "0"),
    mean_ms: rounded(times.reduce((sum, ms) => sum + ms) / ticks),
    p99_ms: rounded(times[Math.ceil((ticks * 99) / 100) - 1]),
    max_ms: rounded(times[ticks - 1]),
    events,
    simulation_version: engine.run("taut_simulation_version"),
  };
  return JSON.stringify(report).replace(/[:,]/g, "$& ");
}

function readArguments(): [path: string, ticks: number] {
  const options = { ticks: { type: "string" }, json: { type: "boolean" } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const ticks = /^\d+$/.test(values.ticks ?? "") ? Number(values.ticks) : 0;
  if (positionals.length === 1 && ticks >= 1 && ticks <= MAX_TICKS) return [positionals[0], ticks];
  throw new Error(`usage: run.mjs SCENE.json --ticks N, with N from 1 to ${MAX_TICKS}`);
}

let status = 2; // as the taut command has it for a mistake in its arguments
try {
  const [path, ticks] = readArguments();
  status = 1;
  console.log(await run(path, ticks));
} catch (error) {
  console.error(`run.mjs: ${(error as Error).message}`);
  process.exitCode = status;
}
