import type { ToPage, ToServer } from "./rules.js";

/** A WebSocket that adds `lagMs` to the round trip, half each way, and keeps the order. */
export class LaggyLink {
  lagMs = 0;
  /** Of packets, since it opened. */
  bytes = 0;
  readonly #socket = new WebSocket(`ws://${location.host}/`);
  readonly #up = this.#delayed();
  readonly #down = this.#delayed();

  constructor(receive: (message: ToPage | Uint8Array) => void, closed: (reason: string) => void) {
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onclose = ({ reason }) => closed(reason || "the server has gone");
    this.#socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (typeof data !== "string") this.bytes += data.byteLength;
      this.#down(() => receive(typeof data === "string" ? JSON.parse(data) : new Uint8Array(data)));
    };
  }

  send(message: ToServer | Uint8Array): void {
    const data = message instanceof Uint8Array ? message.slice() : JSON.stringify(message);
    this.#up(() => {
      if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(data);
    });
  }

  #delayed(): (action: () => void) => void {
    const waiting: (() => void)[] = [];
    return (action) => {
      waiting.push(action);
      setTimeout(() => waiting.shift()?.(), this.lagMs / 2);
    };
  }
}
