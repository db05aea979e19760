/// <reference lib="esnext.disposable" preserve="true" />
import { type Bodies, readBodies } from "./bodies.js";
import { encode } from "./build.js";
import { type Engine, workingEngine } from "./engine.js";
import { checkOptions, invalid } from "./errors.js";
import type * as input from "./generated/inputs.js";
import * as v1 from "./generated/v1.js";
import { Handle } from "./handle.js";
import { type ReadMethod, type RequestOf, type ResponseOf, unaryMethod } from "./methods.js";

export interface LocalWorldOptions {
  /** How many past ticks to keep, for rewinds, late input and queries. From 0 to 1,024. */
  historyTicks?: number;
}

/** As in v1.Version. */
export interface Version {
  tick: bigint;
  revision: bigint;
  hash: bigint;
}

/**
 * A world in this process. Given the same batches and ticks as a server's world, it has the same
 * bits. A call that is refused throws a TautError, and changes nothing.
 */
export class LocalWorld implements Disposable {
  readonly #handle: Handle;

  private constructor(engine: Engine) {
    this.#handle = new Handle(engine, "world");
  }

  /** @internal Takes the world that the engine's latest call made. */
  static adopt(engine: Engine): LocalWorld {
    return new LocalWorld(engine);
  }

  static async create(
    scene: input.Scene = {},
    options: LocalWorldOptions = {},
  ): Promise<LocalWorld> {
    checkOptions(options, ["historyTicks"]);
    const { historyTicks = 0 } = options;
    if (historyTicks !== historyTicks >>> 0)
      throw invalid("historyTicks", "must be a whole number");
    const bytes = encode(v1.SceneSchema, scene);
    const engine = await workingEngine();
    engine.call("taut_world_create", bytes, historyTicks, 1, engine.out);
    return new LocalWorld(engine);
  }

  /** From a server's save, or one of its own. */
  static async load(save: Uint8Array): Promise<LocalWorld> {
    if (!(save instanceof Uint8Array)) throw invalid("save", "must be a Uint8Array");
    const engine = await workingEngine();
    engine.call("taut_world_load", save, 1, engine.out);
    return new LocalWorld(engine);
  }

  /** Applies all of the batch or none, or takes a stamped one for its tick. */
  apply(batch: input.Batch): v1.BatchResult {
    return this.#handle.call("apply", encode(v1.BatchSchema, batch)).reply(v1.BatchResultSchema);
  }

  rewind(rewind: input.Rewind): void {
    this.#handle.call("rewind", encode(v1.RewindSchema, rewind));
  }

  /** Runs one tick. Its changes, and those of the edits before it, replace the earlier ones. */
  step(): void {
    this.#handle.call("step");
  }

  /** The same without a tick. It also makes the correction for late batches. */
  flush(): void {
    this.#handle.call("flush");
  }

  /** Of the latest step or flush: events, removals and so on. `changedBodies` is quicker for bodies. */
  changes(options: { withBodies?: boolean } = {}): v1.Changes {
    checkOptions(options, ["withBodies"]);
    return this.#handle.call("changes", options.withBodies ? 1 : 0).reply(v1.ChangesSchema);
  }

  /** Those that the latest step or flush reported. */
  changedBodies(): Bodies {
    return readBodies(this.#handle, 0);
  }

  allBodies(): Bodies {
    return readBodies(this.#handle, 1);
  }

  /** Calls a method that only reads a world, such as "query", "draw" or "getBody". */
  read<Name extends ReadMethod>(name: Name, request: RequestOf<Name>): ResponseOf<Name> {
    const method = unaryMethod(name);
    return this.#handle
      .call("read", method.name, encode(method.input, request))
      .reply(method.output) as ResponseOf<Name>;
  }

  /** As one of a step's `players`, for a game whose host is a player. */
  updatePlayer(player: input.Player): v1.PlayerUpdate {
    return this.#handle
      .call("update_player", encode(v1.PlayerSchema, player))
      .reply(v1.PlayerUpdateSchema);
  }

  save(options: { history?: boolean } = {}): Uint8Array {
    checkOptions(options, ["history"]);
    return this.#handle.call("save", options.history ? 1 : 0).replyBytes();
  }

  get version(): Version {
    const { memory, out } = this.#handle.call("version", this.#handle.engine.out);
    const [tick, revision, hash] = [0, 8, 16].map((at) => memory.getBigUint64(out + at, true));
    return { tick, revision, hash };
  }

  /** Frees its memory now, which the garbage collector would do late. */
  close(): void {
    this.#handle.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
