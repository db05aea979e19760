import type { Engine } from "./engine.js";
import type { Handle } from "./handle.js";

/** The states of some bodies in order of id, as parallel arrays. They are the caller's to keep. */
export interface Bodies {
  ids: Uint32Array;
  /** Values of v1.Activity. */
  activities: Uint8Array;
  /** x, y, z of each body's origin. m. */
  positions: Float64Array;
  /** x, y, z, w. */
  rotations: Float32Array;
  /** x, y, z for each body's centre of mass. m/s. */
  linearVelocities: Float32Array;
  /** x, y, z about world axes. rad/s. */
  angularVelocities: Float32Array;
}

const OUT_OF_RANGE = 11;
const STRUCT_BYTES = 32; // a taut_body_arrays, padded for the doubles that follow
// Where each array begins, in bytes for each body. The widest come first, so that all are aligned.
const [POSITIONS, ROTATIONS, LINEAR, ANGULAR, IDS, ACTIVITIES, END] = [0, 24, 40, 52, 64, 68, 69];

/** Gives the block that holds a taut_body_arrays and its arrays. */
function allocateArrays(engine: Engine, count: number): number {
  const block = engine.allocate(STRUCT_BYTES + END * count);
  engine.memory.setUint32(block, count, true);
  [IDS, ACTIVITIES, POSITIONS, ROTATIONS, LINEAR, ANGULAR].forEach((start, i) => {
    engine.memory.setUint32(block + 4 * (i + 1), block + STRUCT_BYTES + start * count, true);
  });
  return block;
}

/** `which` are the arguments of its function that come before the arrays. */
export function readBodies(handle: Handle, ...which: number[]): Bodies {
  const { engine } = handle;
  // The first try only counts them, unless there are none.
  for (let count = 0; ; count = engine.memory.getUint32(engine.out, true)) {
    const block = allocateArrays(engine, count);
    try {
      const code = handle.attempt("bodies", ...which, block, engine.out);
      if (code === OUT_OF_RANGE) continue;
      engine.check(code);
      const first = block + STRUCT_BYTES;
      const copy = engine.memory.buffer.slice(first, first + END * count);
      return {
        ids: new Uint32Array(copy, IDS * count, count),
        activities: new Uint8Array(copy, ACTIVITIES * count, count),
        positions: new Float64Array(copy, POSITIONS * count, 3 * count),
        rotations: new Float32Array(copy, ROTATIONS * count, 4 * count),
        linearVelocities: new Float32Array(copy, LINEAR * count, 3 * count),
        angularVelocities: new Float32Array(copy, ANGULAR * count, 3 * count),
      };
    } finally {
      engine.run("free", block);
    }
  }
}
