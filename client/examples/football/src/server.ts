// Starts tautd, and serves the page and its WebSocket on loopback.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { PrivateServer } from "taut-physics/node";
import { type WebSocket, WebSocketServer } from "ws";
import { type Connection, HISTORY_TICKS, Match } from "./match.js";
import { LEVEL, type Move, type ToServer } from "./rules.js";

const MAX_MESSAGE_BYTES = 64 << 10;
const MAX_UNSENT_BYTES = 1 << 20;

const FILES = new Map(
  [
    ["/", "text/html", new URL("../index.html", import.meta.url)],
    ["/page.js", "text/javascript", new URL("./bundle.js", import.meta.url)],
    ["/taut.wasm", "application/wasm", new URL(import.meta.resolve("taut-physics/taut.wasm"))],
  ].map(([path, type, file]) => [path, { type: String(type), bytes: readFileSync(file) }]),
);

const isDirection = (value: unknown): boolean =>
  Array.isArray(value) &&
  value.length === 2 &&
  value.every((n) => typeof n === "number" && Math.abs(n) < 1e3);

const isMove = ({ run, jump, kick, drive }: Move): boolean =>
  isDirection(run) &&
  typeof jump === "boolean" &&
  [kick, drive].every((pair) => pair === undefined || isDirection(pair));

function parse(text: string): ToServer | undefined {
  try {
    const { ping, tick, move } = JSON.parse(text);
    if (typeof ping === "number") return { ping };
    return Number.isSafeInteger(tick) && tick >= 0 && isMove(move) ? { tick, move } : undefined;
  } catch {
    return undefined;
  }
}

function admit(socket: WebSocket, match: Match): void {
  const connection: Connection = {
    send(message) {
      if (socket.bufferedAmount > MAX_UNSENT_BYTES) socket.terminate();
      else socket.send(message instanceof Uint8Array ? message : JSON.stringify(message));
    },
    close: (reason) => socket.close(1008, reason.slice(0, 120)),
  };
  socket.on("error", () => socket.terminate());
  const seat = match.join(connection);
  if (!seat) {
    connection.close("the match is full");
    return;
  }
  socket.on("close", () => match.leave(seat));
  socket.on("message", (data: Buffer, binary) => {
    const message = binary ? undefined : parse(data.toString());
    if (binary) match.takeFeedback(seat, data);
    else if (!message) connection.close("that is not a move");
    else if ("ping" in message) connection.send({ pong: message.ping });
    else match.takeMove(seat, message.tick, message.move);
  });
}

export interface Game {
  url: string;
  match: Match;
  /** Rejects if the match fails, and resolves once it is stopped. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

/** Port 0 takes any that is free. */
export async function startGame(port: number): Promise<Game> {
  const http = createServer(({ url = "" }, response) => {
    const file = FILES.get(url.split("?")[0]);
    if (file) response.setHeader("content-type", file.type).end(file.bytes);
    else response.writeHead(404).end();
  }).listen(port, "127.0.0.1");
  await once(http, "listening");
  const bound = (http.address() as AddressInfo).port;
  const origins = ["127.0.0.1", "localhost"].map((host) => `http://${host}:${bound}`);

  const tautd = await PrivateServer.start();
  const client = tautd.connect();
  const world = await client.createWorld("football", {
    scene: LEVEL,
    clock: "real_time",
    historyTicks: HISTORY_TICKS,
  });
  const match = new Match();
  const sockets = new WebSocketServer({
    server: http,
    maxPayload: MAX_MESSAGE_BYTES,
    verifyClient: ({ origin }: { origin: string }) => origins.includes(origin),
  }).on("connection", (socket) => admit(socket, match));

  let stopped = false;
  const ended = match.play(world).catch((error: unknown) => {
    if (!stopped) throw error;
  });
  const stop = async () => {
    stopped = true;
    for (const socket of sockets.clients) socket.terminate();
    http.close().closeAllConnections();
    client.close();
    await tautd.stop();
  };
  return { url: `${origins[0]}/`, match, ended, stop };
}
