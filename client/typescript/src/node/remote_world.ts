import { encode } from "../build.js";
import { TautError } from "../errors.js";
import type * as input from "../generated/inputs.js";
import * as v1 from "../generated/v1.js";
import type { ReadMethod, RequestOf, ResponseOf } from "../methods.js";
import type { WorldOptions } from "./client.js";
import type { Connection } from "./connection.js";
import { Mirror, type MirrorOptions } from "./mirror.js";
import { StepStream } from "./step_stream.js";

/** A world on a server. Its methods fill in each request's `world`. */
export class RemoteWorld {
  readonly name: string;
  readonly #connection: Connection;

  /** @internal */
  constructor(connection: Connection, name: string) {
    this.#connection = connection;
    this.name = name;
  }

  /** One exchange: a rewind, batches, ticks and queries. A batch that fails is in `results`. */
  step(request: input.StepRequest): Promise<v1.StepResponse> {
    return this.#connection.call("step", { ...request, world: this.name }, this.name);
  }

  /** Throws if the batch is refused. */
  async apply(batch: input.Batch): Promise<v1.BatchResult> {
    const [result] = (await this.step({ batches: [batch], report: "events_only" })).results;
    if (result.error)
      throw new TautError(result.error.code, result.error.message, result.error.field);
    return result;
  }

  /** Calls a method that only reads a world, such as "query", "draw" or "getBody". */
  read<Name extends ReadMethod>(name: Name, request: RequestOf<Name>): Promise<ResponseOf<Name>> {
    return this.#connection.call(name, { ...request, world: this.name }, this.name);
  }

  stepStream(): StepStream {
    return new StepStream(this.#connection, this.name);
  }

  mirror(options: MirrorOptions = {}): Mirror {
    return new Mirror(this.#connection, this.name, options);
  }

  async save(options: WorldOptions<input.SaveWorldRequest> = {}): Promise<Uint8Array> {
    const request = encode(v1.SaveWorldRequestSchema, { ...options, world: this.name });
    const parts = await this.#connection.exchange<v1.SaveWorldResponse>(
      v1.WorldService.method.saveWorld,
      [request],
      this.name,
    );
    return Buffer.concat(parts.map(({ data }) => data));
  }

  async delete(): Promise<void> {
    await this.#connection.call("deleteWorld", { world: this.name }, this.name);
  }
}
