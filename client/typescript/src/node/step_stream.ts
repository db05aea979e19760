import { build, encode } from "../build.js";
import { TautError } from "../errors.js";
import type * as input from "../generated/inputs.js";
import * as v1 from "../generated/v1.js";
import { type Connection, responsesOf, type Stream } from "./connection.js";

const MAX_WAITING = 1024;

/** Exchanges with one world, whose replies also cover what happened between them. */
export class StepStream implements Disposable {
  readonly #world: string;
  readonly #stream: Stream<v1.StepStreamResponse>;
  readonly #responses: AsyncGenerator<v1.StepStreamResponse, void>;
  #waiting = 0;
  #end: TautError | undefined;

  /** @internal */
  constructor(connection: Connection, world: string) {
    this.#world = world;
    this.#stream = connection.open(v1.WorldService.method.stepStream, world);
    this.#responses = responsesOf(this.#stream);
  }

  /** Up to 1,024 may wait at once, and are answered in order. A refusal ends the stream. */
  async step(request: input.StepRequest): Promise<v1.StepResponse> {
    if (this.#end) throw this.#end;
    if (this.#waiting === MAX_WAITING) {
      throw new TautError("RESOURCE_EXHAUSTED", `${MAX_WAITING} requests are waiting already`);
    }
    const step = build(v1.StepRequestSchema, { ...request, world: this.#world });
    this.#stream.write(encode(v1.StepStreamRequestSchema, { step }));
    this.#waiting++;
    try {
      const { value } = await this.#responses.next();
      if (value?.step) return value.step;
      throw new TautError("UNAVAILABLE", "the server ended the stream");
    } catch (error) {
      this.#end ??= error as TautError;
      throw this.#end;
    } finally {
      this.#waiting--;
    }
  }

  /** Requests that still wait fail, and may or may not have run. */
  close(): void {
    this.#end ??= new TautError("CANCELLED", "the stream is closed");
    this.#stream.cancel();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
