/// <reference lib="esnext.disposable" preserve="true" />
import { type Bodies, readBodies } from "./bodies.js";
import { encode } from "./build.js";
import { workingEngine } from "./engine.js";
import { checkOptions, invalid } from "./errors.js";
import type * as input from "./generated/inputs.js";
import * as v1 from "./generated/v1.js";
import { Handle } from "./handle.js";
import { LocalWorld } from "./local_world.js";

export interface PredictorOptions {
  /** In about this time a body is drawn back to where a correction put it. Default 0.1 s. */
  smoothingSeconds?: number;
  /** A body that a correction moves farther is drawn there at once. Default 2 m. */
  snapDistance?: number;
}

export interface PredictorStatus {
  /** It has had its first state. */
  ready: boolean;
  /** At `confirmedTick` it had the server's hash. */
  inStep: boolean;
  /** The predicted present: the stamp of the next input. */
  tick: number;
  /** These two are as of the latest packet. */
  serverTick: number;
  confirmedTick: number;
  confirmedHash: bigint;
  /** How often it has fallen out of step. */
  desyncs: number;
  /** The whole states that it has taken, with the first. */
  restarts: number;
}

/**
 * Predicts a player's surroundings, with the server's bits. docs/netcode.md is the guide. A call
 * that is refused throws a TautError, and changes nothing.
 */
export class Predictor implements Disposable {
  readonly #handle: Handle;

  private constructor(handle: Handle) {
    this.#handle = handle;
  }

  static async create(options: PredictorOptions = {}): Promise<Predictor> {
    checkOptions(options, ["smoothingSeconds", "snapDistance"]);
    const { smoothingSeconds = 0.1, snapDistance = 2 } = options;
    const engine = await workingEngine();
    engine.call("taut_predictor_create", +smoothingSeconds, +snapDistance, 1, engine.out);
    return new Predictor(new Handle(engine, "predictor"));
  }

  /** Takes the shapes of a scene, so that the server need not send them after `join`. */
  preload(scene: input.Scene): void {
    this.#handle.call("preload", encode(v1.SceneSchema, scene));
  }

  /** The first feedback of a connection. */
  join(): Uint8Array {
    return this.#handle.call("join").replyBytes();
  }

  /** Takes one of a PlayerUpdate's packets, in any order and any number of times. */
  receive(packet: Uint8Array): void {
    if (!(packet instanceof Uint8Array)) throw invalid("packet", "must be a Uint8Array");
    this.#handle.call("receive", packet);
  }

  /** For the Player's `feedback`. There is none unless something has gone wrong. */
  takeFeedback(): Uint8Array | undefined {
    const bytes = this.#handle.call("feedback").replyBytes();
    return bytes.length > 0 ? bytes : undefined;
  }

  /** Runs the player's commands and one tick. Gives the tick to stamp them with for the server. */
  step(batch: input.Batch = {}): number {
    const { out } = this.#handle.engine;
    const { memory } = this.#handle.call("step", encode(v1.BatchSchema, batch), out);
    return Number(memory.getBigUint64(out, true));
  }

  /** As they should be drawn: with corrections spread out, and this far through the latest tick. */
  smoothedBodies(fraction = 1): Bodies {
    return readBodies(this.#handle, 1, +fraction);
  }

  /** The prediction itself. */
  bodies(): Bodies {
    return readBodies(this.#handle, 0, 1);
  }

  /** A copy of the prediction, for queries and other reads. Close it when you are done. */
  snapshot(): LocalWorld {
    return LocalWorld.adopt(this.#handle.call("snapshot", this.#handle.engine.out));
  }

  get status(): PredictorStatus {
    const { memory, out } = this.#handle.call("status", this.#handle.engine.out);
    const word = (index: number) => memory.getBigUint64(out + 8 * index, true);
    return {
      tick: Number(word(0)),
      serverTick: Number(word(1)),
      confirmedTick: Number(word(2)),
      confirmedHash: word(3),
      desyncs: Number(word(4)),
      restarts: Number(word(5)),
      ready: memory.getUint8(out + 48) !== 0,
      inStep: memory.getUint8(out + 49) !== 0,
    };
  }

  /** For tests: runs the commands on the confirmed state, as a fault in this machine might. */
  injectDesync(batch: input.Batch): void {
    this.#handle.call("inject_desync", encode(v1.BatchSchema, batch));
  }

  /** Frees its memory now, which the garbage collector would do late. */
  close(): void {
    this.#handle.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
