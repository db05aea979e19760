// The channel, and calls by their methods' descriptors.
import { type DescMethod, fromBinary, type Message } from "@bufbuild/protobuf";
import { BinaryReader } from "@bufbuild/protobuf/wire";
import * as grpc from "@grpc/grpc-js";
import { encode } from "../build.js";
import { checkOptions, invalid, TautError } from "../errors.js";
import { type RequestOf, type ResponseOf, type UnaryMethod, unaryMethod } from "../methods.js";

export interface ClientOptions {
  token?: string;
  /** Turns TLS on. Its fields are PEM; without `ca` it trusts the authorities that Node.js does. */
  tls?: { ca?: Uint8Array; certificate?: Uint8Array; key?: Uint8Array };
  /** Lets a token travel beyond this machine without TLS. */
  insecure?: boolean;
  /** For each call that is not a stream. Default: none. */
  timeoutMs?: number;
}

const HEADER_VALUE = /^[!-~]{1,512}$/;
const LOCAL_ADDRESS = /^unix:|^(localhost|127(\.\d+){3}|\[::1\]):\d+$/;
const CHANNEL_OPTIONS: grpc.ChannelOptions = {
  "grpc.max_receive_message_length": -1, // a step's reply is as large as what moved
  "grpc.enable_http_proxy": 0, // or http_proxy would divert even loopback
  // A server that is silent during a call is pinged after 20 s, and dropped after as long again.
  "grpc.keepalive_time_ms": 20_000,
  "grpc.keepalive_timeout_ms": 20_000,
  "grpc.initial_reconnect_backoff_ms": 100,
  "grpc.max_reconnect_backoff_ms": 2000,
};

/** The values of one field of an encoded message, which are messages, strings or bytes. */
function valuesOf(message: Uint8Array | undefined, number: number): Uint8Array[] {
  const values = [];
  for (const reader = new BinaryReader(message ?? new Uint8Array()); reader.pos < reader.len; ) {
    const [found, wireType] = reader.tag();
    if (found === number) values.push(reader.bytes());
    else reader.skip(wireType);
  }
  return values;
}

/** From google.rpc.Status: details, the BadRequest among them, its first violation, and the field. */
function fieldOf(metadata: grpc.Metadata): string {
  const text = (bytes: Uint8Array | undefined) => new TextDecoder().decode(bytes);
  const [status] = metadata.get("grpc-status-details-bin") as Buffer[];
  const detail = valuesOf(status, 3).find((any) =>
    text(valuesOf(any, 1)[0]).endsWith(".BadRequest"),
  );
  return text([2, 1, 1].reduce((bytes, number) => valuesOf(bytes, number)[0], detail));
}

export function errorOf({ code, details, metadata }: grpc.StatusObject): TautError {
  return new TautError(code, details, fieldOf(metadata));
}

function credentialsFor(
  address: string,
  { token, tls, insecure }: ClientOptions,
): grpc.ChannelCredentials {
  if (token !== undefined && !HEADER_VALUE.test(token)) {
    throw invalid("token", "must be one word of up to 512 ASCII characters");
  }
  if (tls && !address.startsWith("unix:")) {
    checkOptions(tls, ["ca", "certificate", "key"]);
    const [ca, key, certificate] = [tls.ca, tls.key, tls.certificate].map(
      (pem) => pem && Buffer.from(pem),
    );
    return grpc.credentials.createSsl(ca, key, certificate);
  }
  if (token !== undefined && !insecure && !LOCAL_ADDRESS.test(address)) {
    throw invalid("token", `would travel to ${address} in the clear; use TLS`);
  }
  return grpc.credentials.createInsecure();
}

/** Requests are encoded before they are written, so that a mistake in one ends no stream. */
function wireOf({ parent, name, output }: DescMethod) {
  return [
    `/${parent.typeName}/${name}`,
    (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
    (bytes: Buffer): Message => fromBinary(output, bytes),
  ] as const;
}

export type Stream<Response> = grpc.ClientDuplexStream<Uint8Array, Response>;

export class Connection {
  readonly #channel: grpc.Client;
  readonly #options: ClientOptions;
  readonly #calls = new Set<grpc.ClientUnaryCall>();
  #closed = false;

  constructor(address: string, options: ClientOptions) {
    checkOptions(options, ["token", "tls", "insecure", "timeoutMs"]);
    this.#channel = new grpc.Client(address, credentialsFor(address, options), CHANNEL_OPTIONS);
    this.#options = options;
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** `world` routes the call in a pool. */
  async call<Name extends UnaryMethod>(
    name: Name,
    request: RequestOf<Name>,
    world: string,
  ): Promise<ResponseOf<Name>> {
    const method = unaryMethod(name);
    const bytes = encode(method.input, request);
    const deadline = Date.now() + (this.#options.timeoutMs ?? Number.POSITIVE_INFINITY);
    return new Promise((resolve, reject) => {
      this.#track(
        this.#channel.makeUnaryRequest(
          ...wireOf(method),
          bytes,
          this.#headers(world),
          { deadline },
          (error, response) =>
            error ? reject(errorOf(error)) : resolve(response as ResponseOf<Name>),
        ),
      );
    });
  }

  /** For every kind of stream, since on the wire they differ only in how many messages pass. */
  open<Response>(method: DescMethod, world: string): Stream<Response> {
    const stream = this.#channel.makeBidiStreamRequest(...wireOf(method), this.#headers(world));
    this.#track(stream);
    return stream as Stream<Response>;
  }

  /** Sends the requests, and gives all the responses. */
  async exchange<Response>(
    method: DescMethod,
    requests: Uint8Array[],
    world: string,
  ): Promise<Response[]> {
    const stream = this.open<Response>(method, world);
    for (const request of requests) stream.write(request);
    stream.end();
    const responses = [];
    for await (const response of responsesOf(stream)) responses.push(response);
    return responses;
  }

  /** Cancels its calls and streams. */
  close(): void {
    this.#closed = true;
    for (const call of this.#calls) call.cancel();
    this.#channel.close();
  }

  #track(call: grpc.ClientUnaryCall): void {
    this.#calls.add(call);
    call.on("status", () => this.#calls.delete(call));
  }

  #headers(world: string): grpc.Metadata {
    if (this.#closed) throw new TautError("CANCELLED", "the client is closed");
    const headers = new grpc.Metadata();
    if (this.#options.token) headers.set("authorization", `Bearer ${this.#options.token}`);
    // What cannot be a header is no world's name either, and the server will say so.
    if (HEADER_VALUE.test(world)) headers.set("taut-world", world);
    return headers;
  }
}

/** Every response that came, and then the stream's error. Leaving the loop cancels the stream. */
export function responsesOf<Response>(stream: Stream<Response>): AsyncGenerator<Response, void> {
  let failure: TautError | undefined;
  let wake = () => {};
  let ended = false;
  // The stream's own iterator would drop the responses that wait in it when an error comes.
  stream.on("error", (error: grpc.ServiceError) => {
    failure = errorOf(error);
  });
  stream.on("readable", () => wake());
  stream.on("status", () => {
    ended = true;
    wake();
  });
  return (async function* () {
    try {
      for (;;) {
        const response: Response | null = stream.read();
        if (response !== null) yield response;
        else if (failure) throw failure;
        else if (ended) return;
        else
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
      }
    } finally {
      stream.cancel();
    }
  })();
}
