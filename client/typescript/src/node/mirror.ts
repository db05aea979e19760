import { setTimeout } from "node:timers/promises";
import { merge } from "@bufbuild/protobuf";
import { build, encode } from "../build.js";
import { type Code, TautError } from "../errors.js";
import type * as input from "../generated/inputs.js";
import * as v1 from "../generated/v1.js";
import { WorldCopy } from "../world_copy.js";
import type { WorldOptions } from "./client.js";
import { type Connection, responsesOf, type Stream } from "./connection.js";

type WatchOptions = WorldOptions<input.WatchWorldRequest, "resume">;

export type MirrorOptions = WatchOptions & {
  /** How long it tries to reconnect before it gives up. Default: a minute. */
  patienceMs?: number;
};

// A proxy that loses its server may give any of the last three.
const TRANSIENT: Code[] = [
  "UNAVAILABLE",
  "ABORTED",
  "DEADLINE_EXCEEDED",
  "CANCELLED",
  "INTERNAL",
  "UNKNOWN",
];
// After a restart the world may be yet to be made again, or its streams all taken.
const MAY_RETURN: Code[] = ["NOT_FOUND", "RESOURCE_EXHAUSTED"];
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [50, 2000];

/**
 * A copy of the world of one name. Iterating gives each snapshot just after it is applied, and
 * nothing changes in between. It reconnects and resumes by itself, and ends if the world is deleted.
 */
export class Mirror extends WorldCopy implements AsyncIterable<v1.WatchWorldResponse>, Disposable {
  readonly #connection: Connection;
  readonly #world: string;
  readonly #patienceMs: number;
  readonly #snapshots = this.#follow();
  #request: v1.WatchWorldRequest;
  #filtered: boolean; // now or ever
  #stream: Stream<v1.WatchWorldResponse> | undefined;
  #closed = false;

  /** @internal */
  constructor(
    connection: Connection,
    world: string,
    { patienceMs = 60_000, ...watch }: MirrorOptions,
  ) {
    super();
    this.#connection = connection;
    this.#world = world;
    this.#patienceMs = patienceMs;
    this.#request = build(v1.WatchWorldRequestSchema, { ...watch, world });
    this.#filtered = this.#request.interest !== undefined;
  }

  /** Leaving a loop over it closes it. */
  [Symbol.asyncIterator](): AsyncIterator<v1.WatchWorldResponse> {
    return this.#snapshots;
  }

  /** Replaces the rate, the interest and the precision. */
  change(watch: WatchOptions): void {
    this.#request = build(v1.WatchWorldRequestSchema, { ...watch, world: this.#world });
    this.#filtered ||= this.#request.interest !== undefined;
    this.#stream?.write(encode(v1.WatchWorldRequestSchema, this.#request));
  }

  close(): void {
    this.#closed = true;
    this.#stream?.cancel();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  async *#follow(): AsyncGenerator<v1.WatchWorldResponse, void> {
    let lastHeard: number | undefined;
    let worldEnded = false;
    for (
      let pause = 0;
      !this.#closed;
      pause = Math.min(Math.max(2 * pause, FIRST_PAUSE_MS), LONGEST_PAUSE_MS)
    ) {
      let failure: TautError | undefined;
      let heard = false;
      try {
        for await (const snapshot of this.#readStream()) {
          heard = true;
          yield snapshot;
        }
      } catch (error) {
        if (!(error instanceof TautError)) throw error;
        failure = error;
      }
      if (this.#closed) return;
      if (heard || lastHeard === undefined) [lastHeard, pause] = [performance.now(), 0];
      if (heard) worldEnded = !failure;
      const patient = performance.now() - lastHeard < this.#patienceMs;
      // A stream also ends cleanly when its world is replaced, so only another try can tell.
      if (worldEnded && (failure ? failure.code === "NOT_FOUND" : !patient)) return;
      if (failure && !(patient && this.#mayPass(failure))) throw failure;
      // At random, so that the readers of a server that restarts do not all come at once.
      await setTimeout(pause * (0.5 + Math.random() / 2));
    }
  }

  #mayPass({ code }: TautError): boolean {
    if (this.#connection.closed) return false;
    return TRANSIENT.includes(code) || (this.version !== undefined && MAY_RETURN.includes(code));
  }

  async *#readStream(): AsyncGenerator<v1.WatchWorldResponse, void> {
    const stream = this.#connection.open<v1.WatchWorldResponse>(
      v1.WorldService.method.watchWorld,
      this.#world,
    );
    this.#stream = stream;
    stream.write(encode(v1.WatchWorldRequestSchema, { ...this.#request, resume: this.#resume() }));
    let snapshot: v1.WatchWorldResponse | undefined;
    try {
      for await (const part of responsesOf(stream)) {
        if (this.#closed) return;
        if (snapshot) merge(v1.WatchWorldResponseSchema, snapshot, part);
        snapshot ??= part;
        snapshot.more = part.more;
        if (part.more) continue;
        this.apply(snapshot);
        yield snapshot;
        snapshot = undefined;
      }
    } finally {
      this.#stream = undefined;
    }
  }

  #resume(): v1.Resume | undefined {
    if (!this.version) return undefined;
    const held = { bodies: [...this.bodies.keys()], constraints: [...this.constraints.keys()] };
    return build(v1.ResumeSchema, {
      version: this.version,
      ...(this.#filtered && { filtered: true, ...held }),
    });
  }
}
