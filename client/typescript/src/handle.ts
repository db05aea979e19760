import type { Engine } from "./engine.js";
import { TautError } from "./errors.js";

const forgotten = new FinalizationRegistry<() => void>((destroy) => destroy());

/** Owns a taut_world or a taut_predictor, until it is closed or collected. */
export class Handle {
  readonly #engine: Engine;
  readonly #kind: string;
  #pointer: number;
  readonly #destroy: () => void;

  /** Takes the one that the latest call wrote to `engine.out`. */
  constructor(engine: Engine, kind: "world" | "predictor") {
    this.#engine = engine;
    this.#kind = kind;
    this.#pointer = engine.memory.getUint32(engine.out, true);
    this.#destroy = destroyer(engine, kind, this.#pointer);
    forgotten.register(this, this.#destroy, this);
  }

  get engine(): Engine {
    return this.#engine;
  }

  /** Calls one of its functions, and gives the code. */
  attempt(name: string, ...values: (number | string | Uint8Array)[]): number {
    if (this.#pointer === 0)
      throw new TautError("FAILED_PRECONDITION", `the ${this.#kind} is closed`);
    return this.#engine.attempt(`taut_${this.#kind}_${name}`, this.#pointer, ...values);
  }

  call(name: string, ...values: (number | string | Uint8Array)[]): Engine {
    this.#engine.check(this.attempt(name, ...values));
    return this.#engine;
  }

  close(): void {
    if (this.#pointer !== 0) this.#destroy();
    this.#pointer = 0;
    forgotten.unregister(this);
  }
}

/** Apart, so that it does not keep the handle alive. */
function destroyer(engine: Engine, kind: string, pointer: number): () => void {
  return () => {
    if (!engine.broken) engine.run(`taut_${kind}_destroy`, pointer);
  };
}
