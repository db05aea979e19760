// A world's bodies, as one instanced mesh for each geometry.
import * as THREE from "three";
import type { Derived } from "./api";
import type { Model, Models } from "./shapes";

// The numbers of the API's enums.
export const Motion = { DYNAMIC: 1, KINEMATIC: 2, STATIC: 3 };
export const Activity = { GONE: 0, AWAKE: 1, ASLEEP: 2, SET_ASIDE: 3 };
const SOLID = 1;

const LAYOUT_STRIDE = 5;
const POSE_STRIDE = 8;
const NOWHERE = new THREE.Vector3();
const SMOOTH = new THREE.MeshLambertMaterial();
// Only the side of a mesh that collides is drawn.
const FLAT = new THREE.MeshLambertMaterial({ flatShading: true });
const GHOST = new THREE.MeshBasicMaterial({ wireframe: true });

export class Body {
  readonly position = new THREE.Vector3();
  readonly rotation = new THREE.Quaternion();
  activity = Activity.GONE;
  /** The worst of its joints', in metres and radians. Negative if it has none. */
  gap = -1;
  angle = -1;

  constructor(
    readonly id: number,
    readonly model: Model,
    readonly group: number,
    readonly motion: number,
    readonly solid: boolean,
  ) {}

  get present(): boolean {
    return this.activity === Activity.AWAKE || this.activity === Activity.ASLEEP;
  }

  get box(): THREE.Box3 {
    const { geometry, scale } = this.model;
    if (!geometry.boundingBox) geometry.computeBoundingBox();
    const place = new THREE.Matrix4().compose(this.position, this.rotation, scale);
    return (geometry.boundingBox ?? new THREE.Box3()).clone().applyMatrix4(place);
  }
}

export class Bodies {
  readonly object = new THREE.Group();
  all: Body[] = [];
  private readonly batches = new Map<THREE.InstancedMesh, Body[]>();

  arrange(layout: Uint32Array, derived: Derived[], models: Models): void {
    const derivedById = new Map(derived.map((body) => [body.id, body]));
    for (const mesh of this.batches.keys()) mesh.removeFromParent().dispose();
    this.batches.clear();
    this.all = [];
    const alike = new Map<string, Body[]>();
    for (let at = 0; at < layout.length; at += LAYOUT_STRIDE) {
      const [id, shape, group, motion, presence] = layout.subarray(at, at + LAYOUT_STRIDE);
      const model = models.get(shape, derivedById.get(id));
      const body = new Body(id, model, group, motion, presence <= SOLID);
      this.all.push(body);
      const kind = `${body.model.geometry.id} ${body.solid}`;
      if (!alike.has(kind)) alike.set(kind, []);
      alike.get(kind)?.push(body);
    }
    for (const bodies of alike.values()) {
      const { model, solid } = bodies[0];
      const { geometry } = model;
      if (!geometry.hasAttribute("normal")) {
        geometry.computeVertexNormals(); // only to receive shadows
        geometry.userData.flat = true;
      }
      const shading = geometry.userData.flat ? FLAT : SMOOTH;
      const mesh = new THREE.InstancedMesh(geometry, solid ? shading : GHOST, bodies.length);
      mesh.instanceMatrix.setUsage(THREE.DynamicDrawUsage);
      mesh.frustumCulled = false;
      mesh.castShadow = solid;
      mesh.receiveShadow = solid;
      this.object.add(mesh);
      this.batches.set(mesh, bodies);
    }
  }

  move(poses: Float32Array, errors: Float32Array): void {
    this.all.forEach((body, place) => {
      body.position.fromArray(poses, POSE_STRIDE * place);
      body.rotation.fromArray(poses, POSE_STRIDE * place + 3);
      body.activity = poses[POSE_STRIDE * place + 7];
      body.gap = errors[2 * place] ?? -1;
      body.angle = errors[2 * place + 1] ?? -1;
    });
  }

  paint(colorOf: (body: Body) => THREE.Color): void {
    const matrix = new THREE.Matrix4();
    for (const [mesh, bodies] of this.batches) {
      bodies.forEach((body, slot) => {
        const scale = body.activity === Activity.GONE ? NOWHERE : body.model.scale;
        mesh.setMatrixAt(slot, matrix.compose(body.position, body.rotation, scale));
        mesh.setColorAt(slot, colorOf(body));
      });
      mesh.instanceMatrix.needsUpdate = true;
      if (mesh.instanceColor) mesh.instanceColor.needsUpdate = true;
      mesh.boundingSphere = null;
    }
  }

  /** A sensor or a hitbox is picked only if nothing that moves is within or behind it. */
  pick(ray: THREE.Raycaster): { body: Body; point: THREE.Vector3 } | undefined {
    const hits = ray
      .intersectObjects<THREE.InstancedMesh>([...this.batches.keys()])
      .flatMap(({ object, instanceId, point }) => {
        const body = this.batches.get(object)?.[instanceId ?? 0];
        return body ? [{ body, point }] : [];
      });
    const solid = hits.find(({ body }) => body.solid);
    return solid?.body.motion === Motion.DYNAMIC ? solid : hits[0];
  }
}
