// The game's client side, apart from its keys and its picture.
import type { Bodies, Predictor } from "taut-physics";
import { LaggyLink } from "./link.js";
import * as rules from "./rules.js";

const PING_MS = 250;
/** Input should reach the server this long before its tick, or it costs a correction. */
const SPARE_TICKS = 2;
const MAX_TICKS_IN_A_FRAME = 30;
const MAX_TICKS_AHEAD = 120; // of the confirmed one, and then it waits

export interface Keys {
  run: [number, number];
  jump: boolean;
  kick: boolean;
  drive: [number, number];
}

export function positionOf({ ids, positions }: Bodies, id: number): Float64Array | undefined {
  const i = ids.indexOf(id);
  return i < 0 ? undefined : positions.subarray(3 * i, 3 * i + 3);
}

export class Player {
  body = 0;
  score = [0, 0];
  goalPending = false;
  roundTripMs = 0;
  /** Why the game is over. */
  closed = "";
  readonly link: LaggyLink;
  #dueTicks = 0; // the time since the latest tick
  #lastKeys = "";
  #lastKick = -Infinity;

  constructor(readonly predictor: Predictor) {
    this.link = new LaggyLink(
      (message) => this.#receive(message),
      (reason) => {
        this.closed = reason;
      },
    );
    setInterval(() => this.link.send({ ping: performance.now() }), PING_MS);
  }

  /** Runs the ticks that are due, and gives the bodies to draw. */
  frame(elapsedMs: number, keys: Keys): Bodies {
    const { ready, tick, serverTick, confirmedTick } = this.predictor.status;
    if (!ready || tick > confirmedTick + MAX_TICKS_AHEAD) return this.predictor.smoothedBodies();
    // The server is half a round trip past its latest packet, and input takes the other half.
    const elapsed = elapsedMs / rules.TICK_MS;
    const behind = serverTick + this.roundTripMs / rules.TICK_MS + SPARE_TICKS - (tick + elapsed);
    const passed = elapsed * Math.min(Math.max(1 + behind / 30, 0.5), 2);
    this.#dueTicks = Math.min(this.#dueTicks + passed, MAX_TICKS_IN_A_FRAME);
    // A key does not wait for the next tick, which on a fast screen is some frames away.
    const pressed = JSON.stringify(keys);
    if (pressed !== this.#lastKeys)
      this.#dueTicks = Math.max(this.#dueTicks, 1 + Math.min(passed, 0.99));
    this.#lastKeys = pressed;
    for (; this.#dueTicks >= 1; this.#dueTicks--) this.#tick(keys);
    return this.predictor.smoothedBodies(this.#dueTicks);
  }

  #tick({ run, jump, kick, drive }: Keys): void {
    const move: rules.Move = { run, jump, drive, kick: kick ? this.#aim() : undefined };
    const tick = this.predictor.step({ commands: rules.commandsOf(this.body, move) });
    if (move.kick) this.#lastKick = tick;
    this.link.send({ tick, move });
  }

  #aim(): [number, number] | undefined {
    if (this.predictor.status.tick < this.#lastKick + rules.TICKS_BETWEEN_KICKS) return undefined;
    const bodies = this.predictor.bodies();
    const [from, to] = [positionOf(bodies, this.body), positionOf(bodies, rules.BALL)];
    if (!from || !to) return undefined;
    const [x, y, z] = to.map((value, axis) => value - from[axis]);
    return Math.hypot(x, y, z) < rules.KICK_RANGE ? [10 * x, 10 * z] : undefined;
  }

  #receive(message: rules.ToPage | Uint8Array): void {
    if (message instanceof Uint8Array) {
      try {
        this.predictor.receive(message);
      } finally {
        // After a packet that it refuses, this asks for a whole state.
        const feedback = this.predictor.takeFeedback();
        if (feedback) this.link.send(feedback);
      }
    } else if ("body" in message) {
      this.body = message.body;
      this.link.send(this.predictor.join());
    } else if ("pong" in message) {
      const sample = performance.now() - message.pong;
      this.roundTripMs += (sample - this.roundTripMs) * (this.roundTripMs === 0 ? 1 : 0.25);
    } else {
      ({ score: this.score, goalPending: this.goalPending } = message);
    }
  }
}
