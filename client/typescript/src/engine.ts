// The WebAssembly module, which exports the C API of taut/taut.h.
import { type DescMessage, fromBinary, type MessageShape } from "@bufbuild/protobuf";
import { read } from "#read";
import { TautError } from "./errors.js";
import { type Scene, SceneSchema } from "./generated/v1.js";

type Export = (...words: number[]) => number;
/** Bytes are passed as a pointer and a size, and a string as a pointer to C's. */
type Argument = number | string | Uint8Array;

const OUT_BYTES = 56; // the most that a call writes through a pointer: a taut_prediction
const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** One instance of the module, which all worlds share. */
export class Engine {
  /** Where calls may write what they give through a pointer. */
  readonly out: number;
  readonly #memory: WebAssembly.Memory;
  readonly #exports: Record<string, Export>;
  readonly #reply: number;
  #view: DataView;
  #trap: TautError | undefined;

  constructor({ exports }: WebAssembly.Instance) {
    this.#memory = exports.memory as WebAssembly.Memory;
    this.#view = new DataView(this.#memory.buffer);
    this.#exports = exports as Record<string, Export>;
    this.run("_initialize");
    this.#reply = this.run("taut_reply_create");
    this.out = this.allocate(OUT_BYTES);
  }

  /** After a trap, which may have left its heap half changed. */
  get broken(): boolean {
    return this.#trap !== undefined;
  }

  /** Any call may replace it, as memory grows. */
  get memory(): DataView {
    if (this.#view.buffer !== this.#memory.buffer) this.#view = new DataView(this.#memory.buffer);
    return this.#view;
  }

  run(name: string, ...words: number[]): number {
    if (this.#trap) throw this.#trap;
    try {
      return this.#exports[name](...words);
    } catch (cause) {
      this.#trap = new TautError(
        "INTERNAL",
        `the WebAssembly module stopped, as it does past 2 GiB of memory, and its worlds are lost: ${cause}`,
      );
      throw this.#trap;
    }
  }

  allocate(size: number): number {
    const pointer = size < 2 ** 31 ? this.run("malloc", Math.max(size, 1)) : 0;
    if (pointer === 0)
      throw new TautError("RESOURCE_EXHAUSTED", `there is no room for ${size} bytes`);
    return pointer;
  }

  /** Calls a function that takes a reply last, and gives its code. */
  attempt(name: string, ...values: Argument[]): number {
    const words: number[] = [];
    const copies: number[] = [];
    try {
      for (const value of values) {
        if (typeof value === "number") {
          words.push(value);
          continue;
        }
        const bytes = typeof value === "string" ? encoder.encode(`${value}\0`) : value;
        const pointer = this.allocate(bytes.length);
        copies.push(pointer);
        new Uint8Array(this.memory.buffer).set(bytes, pointer);
        words.push(pointer);
        if (typeof value !== "string") words.push(bytes.length);
      }
      return this.run(name, ...words, this.#reply);
    } finally {
      for (const pointer of copies) this.run("free", pointer);
    }
  }

  call(name: string, ...values: Argument[]): void {
    this.check(this.attempt(name, ...values));
  }

  /** Throws the latest call's error, if its code is one. */
  check(code: number): void {
    if (code === 0) return;
    const text = (part: string) => this.text(this.run(`taut_reply_${part}`, this.#reply));
    throw new TautError(code, text("error"), text("field"));
  }

  /** A copy of the latest call's bytes. */
  replyBytes(): Uint8Array {
    const start = this.run("taut_reply_data", this.#reply);
    return new Uint8Array(
      this.memory.buffer,
      start,
      this.run("taut_reply_size", this.#reply),
    ).slice();
  }

  reply<Schema extends DescMessage>(schema: Schema): MessageShape<Schema> {
    return fromBinary(schema, this.replyBytes());
  }

  text(pointer: number): string {
    const rest = new Uint8Array(this.memory.buffer, pointer);
    return decoder.decode(rest.subarray(0, rest.indexOf(0)));
  }
}

async function instantiate(module: WebAssembly.Module): Promise<Engine> {
  // The simulation has no use for files, a clock or an environment, which its libraries ask for.
  const UNSUPPORTED = 52;
  const imports: Record<string, WebAssembly.ModuleImports> = {};
  for (const { module: group, name } of WebAssembly.Module.imports(module)) {
    imports[group] = { ...imports[group], [name]: () => UNSUPPORTED };
  }
  return new Engine(await WebAssembly.instantiate(module, imports));
}

let compiled: Promise<WebAssembly.Module> | undefined;
let instance: Promise<Engine> | undefined;

function compile(source?: URL | BufferSource): Promise<WebAssembly.Module> {
  compiled ??= (async () => {
    const from = source ?? new URL("./taut.wasm", import.meta.url);
    return WebAssembly.compile(from instanceof URL ? await read(from) : from);
  })().catch((error: unknown) => {
    compiled = undefined;
    throw error;
  });
  return compiled;
}

/**
 * Loads taut.wasm now, from `source` if a page does not serve it beside this script. Otherwise the
 * first world loads it. Once one call has succeeded, later ones do nothing.
 */
export async function loadEngine(source?: URL | BufferSource): Promise<void> {
  await compile(source);
}

/** New worlds get a new instance after a trap. */
export async function workingEngine(): Promise<Engine> {
  const module = await compile();
  instance ??= instantiate(module);
  const awaited = instance;
  const engine = await awaited;
  if (!engine.broken) return engine;
  if (instance === awaited) instance = undefined;
  return workingEngine();
}

/** Reads any message that a world takes from JSON, in the forms that a scene file takes. */
export async function parseJson<Schema extends DescMessage>(
  schema: Schema,
  json: string,
): Promise<MessageShape<Schema>> {
  const engine = await workingEngine();
  engine.call("taut_parse_json", schema.name, encoder.encode(json));
  return engine.reply(schema);
}

/** Reads the text of a scene file. An error names the line. */
export function parseScene(text: string): Promise<Scene> {
  return parseJson(SceneSchema, text);
}
