import { create } from "@bufbuild/protobuf";
import * as v1 from "./generated/v1.js";

export type Triple = [x: number, y: number, z: number];
export type Quaternion = [x: number, y: number, z: number, w: number];

export interface BodyCopy {
  /** Of the body's origin. */
  position: Triple;
  rotation: Quaternion;
  activity: v1.Activity;
  /** Both are absent while the pose is rounded to a stream's `precision`. */
  linearVelocity?: Triple;
  angularVelocity?: Triple;
}

/** A step's reply, a snapshot, or a LocalWorld's changes with their bodies. */
type Update = Partial<
  Pick<
    v1.WatchWorldResponse,
    "version" | "changes" | "movingBodies" | "leftBodies" | "leftConstraints"
  >
>;

const tripleAt = (packed: number[], i: number): Triple => packed.slice(3 * i, 3 * i + 3) as Triple;

function bodyAt(states: v1.BodyStates, i: number): BodyCopy {
  return {
    position: tripleAt(states.positions, i),
    rotation: states.rotations.slice(4 * i, 4 * i + 4) as Quaternion,
    activity: states.activities[i],
    linearVelocity: tripleAt(states.linearVelocities, i),
    angularVelocity: tripleAt(states.angularVelocities, i),
  };
}

function constraintAt(states: v1.ConstraintStates, i: number): v1.ConstraintState {
  const vector = (packed: number[]) => ({
    x: packed[3 * i],
    y: packed[3 * i + 1],
    z: packed[3 * i + 2],
  });
  return create(v1.ConstraintStateSchema, {
    id: states.ids[i],
    enabled: states.enabled[i],
    broken: states.broken[i],
    angle: states.angles[i],
    swing: states.swings[i],
    swingY: states.swingVectors[2 * i],
    swingZ: states.swingVectors[2 * i + 1],
    offset: vector(states.offsets),
    distance: states.distances[i],
    linearError: states.linearErrors[i],
    angularError: states.angularErrors[i],
    force: vector(states.forces),
    torque: vector(states.torques),
  });
}

/** MovingBodies, in watch.proto, gives the encoding. */
function rotationAt(
  { rotations, rotationScale, idDeltas }: v1.MovingBodies,
  i: number,
): Quaternion {
  const size = rotations.length / idDeltas.length;
  const digits = rotations
    .subarray(i * size, (i + 1) * size)
    .reduceRight((sum, byte) => sum * 256 + byte, 0);
  const base = 2 * rotationScale + 1;
  const [x, y, z] = [1, base, base * base].map(
    (place) => (Math.floor(digits / place) % base) / rotationScale - 1,
  );
  const s = 2 / (1 + x * x + y * y + z * z);
  return [s * x, s * y, s * z, s - 1];
}

/** What a world's changes add up to. Begin with a full state. */
export class WorldCopy {
  version: v1.Version | undefined;
  readonly bodies = new Map<number, BodyCopy>();
  readonly characters = new Map<number, v1.CharacterState>();
  readonly vehicles = new Map<number, v1.VehicleState>();
  /** These two hold those with `report`. */
  readonly constraints = new Map<number, v1.ConstraintState>();
  readonly groups = new Map<number, v1.GroupState>();

  apply(update: Update): void {
    const { changes = create(v1.ChangesSchema), movingBodies = [] } = update;
    this.#forget(changes, update);
    const { bodies, constraints } = changes;
    bodies?.ids.forEach((id, i) => {
      this.bodies.set(id, bodyAt(bodies, i));
      this.characters.delete(id);
      this.vehicles.delete(id);
    });
    for (const moving of movingBodies) this.#move(moving);
    for (const state of changes.characters) this.characters.set(state.id, state);
    for (const state of changes.vehicles) this.vehicles.set(state.id, state);
    constraints?.ids.forEach((id, i) => {
      this.constraints.set(id, constraintAt(constraints, i));
    });
    for (const state of changes.groups) this.groups.set(state.id, state);
    this.version = update.version;
  }

  #forget(changes: v1.Changes, { leftBodies = [], leftConstraints = [] }: Update): void {
    if (changes.full) {
      for (const states of [
        this.bodies,
        this.characters,
        this.vehicles,
        this.constraints,
        this.groups,
      ])
        states.clear();
    }
    for (const id of changes.removedBodies.concat(leftBodies)) {
      this.bodies.delete(id);
      this.characters.delete(id);
      this.vehicles.delete(id);
    }
    for (const id of changes.removedConstraints.concat(leftConstraints))
      this.constraints.delete(id);
    for (const id of changes.removedGroups) this.groups.delete(id);
  }

  #move(moving: v1.MovingBodies): void {
    let id = 0;
    let steps = [0n, 0n, 0n];
    moving.idDeltas.forEach((delta, i) => {
      id += delta;
      steps = steps.map((sum, axis) => sum + moving.positionDeltas[3 * i + axis]);
      const position = steps.map((sum) => Number(sum) * moving.step) as Triple;
      this.bodies.set(id, {
        position,
        rotation: rotationAt(moving, i),
        activity: v1.Activity.AWAKE,
      });
    });
  }
}
