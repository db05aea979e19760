// The game's server side, apart from its sockets: it passes input to tautd, and packets back.
import { type input, v1, WorldCopy } from "taut-physics";
import type { RemoteWorld } from "taut-physics/node";
import * as rules from "./rules.js";

export const HISTORY_TICKS = 40;
const TICKS_BETWEEN_PACKETS = 2;
/** Input is taken for these ticks, from the world's present. */
const [EARLIEST_INPUT, LATEST_INPUT] = [-30, 60];
const MAX_FEEDBACK = 16; // between two packets
/** The player saw the ball at another tick than the server does. m. */
const KICK_SLACK = 3;

export interface Connection {
  send(message: rules.ToPage | Uint8Array): void;
  close(reason: string): void;
}

export class Seat {
  cursor: Uint8Array = new Uint8Array();
  /** It gets no packet before its first feedback, which says what shapes it has. */
  feedback: Uint8Array[] = [];
  lastInput = -1;
  lastKick = -Infinity;

  constructor(
    readonly body: number,
    readonly connection: Connection,
  ) {}

  get source(): string {
    return `player-${this.body}`;
  }
}

export class Match {
  readonly score = [0, 0];
  /** Called with every packet. */
  onConfirmed: (body: number, tick: number, hash: bigint) => void = () => {};
  readonly #seats = new Map<number, Seat>();
  readonly #copy = new WorldCopy();
  readonly #pendingGoals = new Set<bigint>(); // their events' ids
  #batches: input.Batch[] = [];
  #tick = 0;
  #kickOffTick = 0;

  join(connection: Connection): Seat | undefined {
    let body = rules.FIRST_PLAYER;
    while (this.#seats.has(body)) body++;
    if (body === rules.FIRST_PLAYER + rules.MAX_PLAYERS) return undefined;
    const seat = new Seat(body, connection);
    this.#seats.set(body, seat);
    this.edit([rules.createPlayer(body)]);
    connection.send({ body });
    this.#sendScore();
    return seat;
  }

  leave({ body }: Seat): void {
    this.#seats.delete(body);
    this.edit([{ deleteBody: { id: body } }]);
  }

  /** Runs before the next tick. */
  edit(commands: input.Command[]): void {
    this.#batches.push({ commands });
  }

  takeFeedback(seat: Seat, bytes: Uint8Array): void {
    if (seat.feedback.length < MAX_FEEDBACK) seat.feedback.push(bytes);
  }

  /** A player sends moves, never commands, so it can do only what the rules allow. */
  takeMove(seat: Seat, tick: number, move: rules.Move): void {
    const early = tick - this.#tick;
    if (tick <= seat.lastInput || early < EARLIEST_INPUT || early > LATEST_INPUT) return;
    seat.lastInput = tick;
    const kick = move.kick && this.#mayKick(seat, tick) ? move.kick : undefined;
    if (kick) seat.lastKick = tick;
    const commands = rules.commandsOf(seat.body, { ...move, kick });
    this.#batches.push({ tick, source: seat.source, commands });
  }

  /** Until the stream fails. The world is in real time, so each exchange takes a tick. */
  async play(world: RemoteWorld): Promise<never> {
    const stream = world.stepStream();
    for (let turn = 0; ; turn++) {
      const seats = [...this.#seats.values()].filter(
        (seat) =>
          turn % TICKS_BETWEEN_PACKETS === 0 && seat.cursor.length + seat.feedback.length > 0,
      );
      const reply = await stream.step({
        batches: this.#batches.splice(0),
        confirmedEvents: true,
        players: seats.map((seat) => ({
          interest: { areas: [{ follow: seat.body, radius: 60 }] },
          source: seat.source,
          cursor: seat.cursor,
          feedback: seat.feedback.splice(0),
        })),
      });
      this.#tick = Number(reply.version?.tick);
      this.#copy.apply(reply);
      if (reply.changes) this.#watchGoals(reply.changes);
      for (const [i, update] of reply.players.entries()) this.#relay(seats[i], update);
    }
  }

  #relay(seat: Seat, update: v1.PlayerUpdate): void {
    seat.cursor = update.cursor;
    for (const packet of update.packets) seat.connection.send(packet);
    if (update.error) seat.connection.close(update.error.message);
    else this.onConfirmed(seat.body, Number(update.confirmedTick), update.confirmedHash);
  }

  #mayKick(seat: Seat, tick: number): boolean {
    const [from, to] = [seat.body, rules.BALL].map((id) => this.#copy.bodies.get(id)?.position);
    if (!from || !to || tick < seat.lastKick + rules.TICKS_BETWEEN_KICKS) return false;
    return (
      Math.hypot(...from.map((value, axis) => value - to[axis])) < rules.KICK_RANGE + KICK_SLACK
    );
  }

  /** Late input can take a goal back, so it is cheered at once but counted only when confirmed. */
  #watchGoals({ events, correction, confirmedEvents }: v1.Changes): void {
    const goalsOf = (list: v1.Event[] = []) =>
      list.filter(
        ({ kind, otherId }) => kind === v1.EventKind.SENSOR_ENTERED && otherId === rules.BALL,
      );
    const [retracted, seen, confirmed] = [correction?.retractedEvents, events, confirmedEvents].map(
      (list) => goalsOf(list),
    );
    for (const { eventId } of retracted) this.#pendingGoals.delete(eventId);
    for (const { eventId } of seen) this.#pendingGoals.add(eventId);
    for (const { eventId, id, tick } of confirmed) {
      this.#pendingGoals.delete(eventId);
      if (tick <= this.#kickOffTick) continue; // the ball bounced in again before it was put back
      this.score[rules.GOALS.indexOf(id)]++;
      this.#kickOffTick = this.#tick + 2;
      this.edit(rules.RESTART);
    }
    if (retracted.length + seen.length + confirmed.length > 0) this.#sendScore();
  }

  #sendScore(): void {
    for (const { connection } of this.#seats.values())
      connection.send({ score: this.score, goalPending: this.#pendingGoals.size > 0 });
  }
}
