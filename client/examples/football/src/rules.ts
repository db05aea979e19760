// What the server and the page must agree on: the level, the messages, and what an input does.
import type { input } from "taut-physics";

export const TICK_MS = 1000 / 60;
export const MAX_PLAYERS = 16;
export const BALL = 2;
/** A team scores in the goal with its number. */
export const GOALS = [3, 4];
/** Each is driven by the player whose place among the players it has. */
export const CARS = [5, 6];
export const FIRST_PLAYER = 100;
export const KICK_RANGE = 1.9; // m, between centres
export const TICKS_BETWEEN_KICKS = 20;

const [RUN_SPEED, JUMP_SPEED, KICK_IMPULSE, KICK_LIFT] = [7, 5.5, 13, 4];
const [HALF_LENGTH, HALF_WIDTH, HALF_GOAL] = [16, 10, 3];

export type Triple = [x: number, y: number, z: number];

/** A box of the level. A fence is solid, and is not drawn. */
export interface Block {
  id: number;
  look: "grass" | "wall" | "fence" | "goal" | "crate";
  half: Triple;
  position: Triple;
}

function listBlocks(): Block[] {
  const blocks: Block[] = [
    { id: 1, look: "grass", half: [HALF_LENGTH + 1, 1, HALF_WIDTH + 1], position: [0, -1, 0] },
  ];
  const add = (look: Block["look"], half: Triple, position: Triple, id = blocks.length + 10) =>
    blocks.push({ id, look, half, position });
  add("fence", [HALF_LENGTH + 1, 1, HALF_WIDTH + 1], [0, 13, 0]);
  for (const [team, side] of [1, -1].entries()) {
    add("goal", [0.4, 1.2, HALF_GOAL], [side * (HALF_LENGTH - 0.4), 1.2, 0], GOALS[team]);
    for (const [look, height, y] of [
      ["wall", 0.4, 0.4],
      ["fence", 5.6, 6.4],
    ] as const) {
      add(look, [HALF_LENGTH + 1, height, 0.5], [0, y, side * (HALF_WIDTH + 0.5)]);
      add(look, [0.5, height, HALF_WIDTH], [side * (HALF_LENGTH + 0.5), y, 0]);
    }
    // A pyramid of crates guards the goal.
    for (let row = 0; row < 3; row++) {
      for (let i = 0; i < 4 - row; i++)
        add("crate", [0.45, 0.45, 0.45], [side * 11, 0.45 + 0.9 * row, i + row / 2 - 1.5]);
    }
  }
  return blocks;
}

export const BLOCKS = listBlocks();
export const BALL_RADIUS = 0.5;
export const PLAYER_SHAPE = { id: FIRST_PLAYER, capsule: { radius: 0.4, halfHeight: 0.45 } };
export const CAR_HALF: Triple = [0.7, 0.25, 1.2];
export const WHEEL_RADIUS = 0.35;
export const WHEELS = [1, -1].flatMap((z) =>
  [1, -1].map((x): Triple => [0.75 * x, -0.25, 0.85 * z]),
);
const KICK_OFF: Triple = [0, 2, 0];

export const LEVEL: input.Scene = {
  shapes: [
    PLAYER_SHAPE,
    { id: BALL, sphere: { radius: BALL_RADIUS } },
    { id: CARS[0], box: { halfExtents: CAR_HALF } },
    ...BLOCKS.map(({ id, half }) => ({ id, box: { halfExtents: half } })),
  ],
  bodies: [
    { id: BALL, shape: BALL, position: KICK_OFF, mass: 1, restitution: 0.6, angularDamping: 1 },
    ...CARS.map((id, team): input.Body => {
      const side = team === 0 ? -1 : 1;
      return {
        id,
        shape: CARS[0],
        position: [9 * side, 0.6, 7 * side],
        rotation: [0, -side * Math.SQRT1_2, 0, Math.SQRT1_2],
        mass: 300,
        vehicle: { wheels: WHEELS.map((position) => ({ position, radius: WHEEL_RADIUS })) },
      };
    }),
    ...BLOCKS.map(({ id, look, position }): input.Body => {
      if (look === "crate") return { id, shape: id, position, mass: 3 };
      const presence = look === "goal" ? "sensor" : "solid";
      return { id, shape: id, position, motion: "static", presence };
    }),
  ],
};

export const RESTART: input.Command[] = [
  { teleport: { id: BALL, position: KICK_OFF } },
  { setVelocity: { id: BALL } },
];

export const teamOf = (body: number): number => body % 2;

export function createPlayer(id: number): input.Command {
  const place = Math.floor((id - FIRST_PLAYER) / 2);
  const position = [
    teamOf(id) === 0 ? -5 : 5,
    0.9,
    (place % 2 === 0 ? 1 : -1) * Math.ceil(place / 2) * 2,
  ];
  return {
    createBody: {
      id,
      shape: PLAYER_SHAPE.id,
      position: position as Triple,
      mass: 70,
      character: {},
    },
  };
}

/** What a player does in one tick. Directions are along x and z. */
export interface Move {
  run: [number, number];
  jump: boolean;
  kick?: [number, number];
  /** The throttle and the steering of its car. */
  drive?: [number, number];
}

/** Besides these, which are text, binary messages carry packets to the page and feedback from it. */
export type ToServer = { tick: number; move: Move } | { ping: number };
export type ToPage =
  | { body: number }
  | { pong: number }
  | { score: number[] /** One that may yet be taken back. */; goalPending: boolean };

function scaled([x, z]: [number, number], length: number): { x: number; z: number } {
  const scale = length / Math.max(1, Math.sqrt(x * x + z * z));
  return { x: scale * x, z: scale * z };
}

/** The page predicts with the very commands that the server makes of the same move. */
export function commandsOf(id: number, { run, jump, kick, drive = [0, 0] }: Move): input.Command[] {
  const velocity = scaled(run, RUN_SPEED);
  const commands: input.Command[] = [
    { setCharacterInput: { id, velocity, jumpSpeed: jump ? JUMP_SPEED : 0 } },
  ];
  const car = CARS.at(id - FIRST_PLAYER);
  if (car) {
    const [throttle, steering] = drive.map(Math.sign);
    commands.push({ setVehicleInput: { id: car, throttle, steering, brake: throttle ? 0 : 0.3 } });
  }
  if (kick) {
    const impulse = { ...scaled(kick, KICK_IMPULSE), y: KICK_LIFT };
    commands.push({ applyImpulse: { id: BALL, impulse } });
  }
  return commands;
}
