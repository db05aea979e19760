import { encode } from "../build.js";
import type * as input from "../generated/inputs.js";
import * as v1 from "../generated/v1.js";
import type { RequestOf, ResponseOf, UnaryMethod } from "../methods.js";
import { type ClientOptions, Connection } from "./connection.js";
import { RemoteWorld } from "./remote_world.js";

/** The fields of a request, less those that another argument gives. */
export type WorldOptions<Request, Given extends string = never> = Omit<
  Extract<Request, { $typeName?: undefined }>,
  "$typeName" | "world" | Given
>;

const PART_BYTES = 1 << 20;

/** A connection to a server, which it makes when it is first needed. Refusals are TautErrors. */
export class Client implements Disposable {
  readonly #connection: Connection;

  /** `address` is HOST:PORT or unix:PATH. */
  constructor(address = "127.0.0.1:8288", options: ClientOptions = {}) {
    this.#connection = new Connection(address, options);
  }

  /** Calls any method that is not a stream, such as "listWorlds". */
  call<Name extends UnaryMethod>(name: Name, request: RequestOf<Name>): Promise<ResponseOf<Name>> {
    return this.#connection.call(name, request, (request as { world?: string }).world ?? "");
  }

  /** A handle for a world that exists. It makes no call. */
  world(name: string): RemoteWorld {
    return new RemoteWorld(this.#connection, name);
  }

  async createWorld(
    world: string,
    options: WorldOptions<input.CreateWorldRequest> = {},
  ): Promise<RemoteWorld> {
    await this.call("createWorld", { ...options, world });
    return this.world(world);
  }

  async loadWorld(
    world: string,
    save: Uint8Array,
    options: WorldOptions<input.LoadWorldRequest, "data"> = {},
  ): Promise<RemoteWorld> {
    const parts = [encode(v1.LoadWorldRequestSchema, { ...options, world })];
    for (let start = 0; start < save.length; start += PART_BYTES) {
      parts.push(
        encode(v1.LoadWorldRequestSchema, { data: save.subarray(start, start + PART_BYTES) }),
      );
    }
    await this.#connection.exchange(v1.WorldService.method.loadWorld, parts, world);
    return this.world(world);
  }

  /** Cancels its calls and streams. The worlds stay on the server. */
  close(): void {
    this.#connection.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
