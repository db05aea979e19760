// Where the camera looks. It keeps what moves in view until the user takes it over, and it can
// follow one body.
import * as THREE from "three";
import { type Bodies, type Body, Motion } from "./bodies";
import type { Stage } from "./stage";

const MOST_GROWTH = 4;
/** Of the view's radius: how near to its middle the subject is kept. */
const LEEWAY = 0.35;
const ROOM_ROUND_A_BODY = 3;
const DOWN = new THREE.Vector3(0, -1, 0);

const sphereOf = (box: THREE.Box3): THREE.Sphere => box.getBoundingSphere(new THREE.Sphere());

export class Framing {
  private automatic = true;
  private view?: THREE.Sphere;
  private mostRadius = 0;
  /** The bottom of the level. What falls well below it is let go. */
  private depth = -Infinity;
  private followed?: { id: number; position: THREE.Vector3 };

  constructor(
    private readonly stage: Stage,
    private readonly bodies: Bodies,
  ) {
    // A click is not yet a move of the camera.
    stage.canvas.addEventListener("pointermove", ({ buttons }) => {
      this.automatic &&= buttons === 0;
    });
    stage.canvas.addEventListener("wheel", () => {
      this.automatic = false;
    });
  }

  /** Frames the body, or else all that moves, which then stays in view. */
  fit(body?: Body): void {
    this.automatic = !body;
    this.view = undefined;
    if (body) {
      const { center, radius } = sphereOf(body.box);
      this.stage.fit(new THREE.Sphere(center, ROOM_ROUND_A_BODY * radius));
    } else {
      this.update();
    }
  }

  /** Starts from the scene as it now is, unless the user has the camera. */
  restart(): void {
    this.view = undefined;
  }

  /** Called whenever the bodies have moved. */
  update(followed?: Body): void {
    if (followed && followed.id === this.followed?.id)
      this.stage.pan(followed.position.clone().sub(this.followed.position));
    this.followed = followed && { id: followed.id, position: followed.position.clone() };
    this.automatic &&= !followed;
    if (!this.automatic) return;
    if (this.view) this.keepInView(this.view);
    else this.begin();
  }

  /** All that can move, the ground that it will fall to, and the static bodies of a like size near it. */
  private begin(): void {
    const fixed = this.bodies.all.filter((body) => body.present && body.motion === Motion.STATIC);
    const level = new THREE.Box3();
    for (const { box } of fixed) level.union(box);
    this.depth = level.isEmpty() ? -Infinity : level.min.y;
    const moving = this.moving();
    const all = moving.clone();
    if (!moving.isEmpty()) {
      const foot = moving.getCenter(new THREE.Vector3()).setY(moving.min.y);
      const ground = this.bodies.pick(new THREE.Raycaster(foot, DOWN));
      if (ground) all.expandByPoint(ground.point);
    }
    const reach = moving.clone().expandByScalar(moving.getSize(new THREE.Vector3()).length());
    for (const { box } of fixed) if (moving.isEmpty() || reach.containsBox(box)) all.union(box);
    if (all.isEmpty()) return;
    this.view = sphereOf(all);
    this.mostRadius = MOST_GROWTH * this.view.radius;
    this.stage.fit(this.view);
  }

  private keepInView(view: THREE.Sphere): void {
    const moving = this.moving();
    if (moving.isEmpty()) return;
    const subject = sphereOf(moving);
    const away = subject.center.clone().sub(view.center);
    const beyond = away.length() + subject.radius - view.radius;
    if (beyond <= 0 || subject.radius > this.mostRadius) return;
    // It backs off until the subject has room, and then goes along with it.
    const roomy = Math.min(subject.radius / (1 - LEEWAY), this.mostRadius);
    view.radius = Math.max(view.radius, subject.radius, Math.min(roomy, view.radius + beyond));
    view.center.add(away.setLength(Math.max(0, away.length() + subject.radius - view.radius)));
    this.stage.fit(view);
  }

  private moving(): THREE.Box3 {
    const box = new THREE.Box3();
    const lost = this.depth - (this.view?.radius ?? Infinity);
    for (const body of this.bodies.all)
      if (body.present && body.motion !== Motion.STATIC && body.position.y > lost)
        box.union(body.box);
    return box;
  }
}
