// Picking and dragging. A body moves in the plane that faces the camera.
import * as THREE from "three";
import { type Bodies, type Body, Motion } from "./bodies";
import type { CommandQueue } from "./command_queue";
import type { Stage } from "./stage";

const CLICK_PIXELS = 4;

interface Press {
  at: THREE.Vector2;
  body?: Body;
  /** In the body's frame, if the body can be dragged. */
  point?: THREE.Vector3;
  plane: THREE.Plane;
  /** Set once the pointer has moved too far for a click. */
  moved?: boolean;
  target: THREE.Vector3;
}

export class Pointer {
  /** The id of the body that is inspected, or 0. */
  selected = 0;
  editable = false;
  readonly origin = new THREE.Vector3();
  private press?: Press;

  constructor(
    private readonly stage: Stage,
    private readonly bodies: Bodies,
    private readonly commands: CommandQueue,
  ) {
    // In the capture phase, so that it comes before the orbit's own listener.
    stage.canvas.addEventListener("pointerdown", (event) => this.down(event), { capture: true });
    window.addEventListener("pointermove", (event) => this.move(event));
    window.addEventListener("pointerup", () => this.up());
    window.addEventListener("pointercancel", () => this.up());
  }

  get dragging(): boolean {
    return this.press?.point !== undefined;
  }

  /** Called for every frame, since `taut view` lets go of a body that it hears nothing about. */
  hold(): void {
    const { body, point, moved, target } = this.press ?? {};
    if (!body || !point || !moved || !target) return;
    this.commands.push("drag", {
      body: body.id,
      point,
      target: target.clone().add(this.origin),
    });
  }

  private rayAt({ clientX, clientY }: PointerEvent): THREE.Raycaster {
    const { left, top, width, height } = this.stage.canvas.getBoundingClientRect();
    const ray = new THREE.Raycaster();
    ray.setFromCamera(
      new THREE.Vector2((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height),
      this.stage.camera,
    );
    return ray;
  }

  private down(event: PointerEvent): void {
    if (event.button !== 0 || !event.isPrimary) return;
    const { body, point = new THREE.Vector3() } = this.bodies.pick(this.rayAt(event)) ?? {};
    const facing = this.stage.camera.getWorldDirection(new THREE.Vector3());
    this.press = {
      at: new THREE.Vector2(event.clientX, event.clientY),
      body,
      plane: new THREE.Plane().setFromNormalAndCoplanarPoint(facing, point),
      target: point,
    };
    if (body?.motion !== Motion.DYNAMIC || !this.editable || event.shiftKey) return;
    this.press.point = point
      .clone()
      .sub(body.position)
      .applyQuaternion(body.rotation.clone().invert());
    this.stage.orbit.enabled = false;
    this.selected = body.id;
  }

  private move(event: PointerEvent): void {
    const press = this.press;
    if (!press || !event.isPrimary) return;
    if (
      !press.moved &&
      press.at.distanceTo(new THREE.Vector2(event.clientX, event.clientY)) > CLICK_PIXELS
    ) {
      press.moved = true;
    }
    this.rayAt(event).ray.intersectPlane(press.plane, press.target);
    this.hold();
  }

  private up(): void {
    if (!this.press) return;
    if (!this.press.moved) this.selected = this.press.body?.id ?? 0;
    else if (this.press.point) this.commands.push("release");
    this.press = undefined;
    this.stage.orbit.enabled = true;
    this.commands.requestFrame();
  }
}
