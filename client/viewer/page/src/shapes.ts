// From the API's shapes to three.js's geometry.
import * as THREE from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import { type Convex, call, type Derived, type Packet, type Shape, type Tapered } from "./api";

/** Boxes, spheres and cylinders of every size share one geometry each, and so one draw call. */
export interface Model {
  geometry: THREE.BufferGeometry;
  scale: THREE.Vector3;
  shape?: Shape;
}

const KEYS_IN_A_CALL = 256;
const ONE = new THREE.Vector3(1, 1, 1);
const BOX = new THREE.BoxGeometry(2, 2, 2);
const SPHERE = new THREE.SphereGeometry(1, 20, 12);
const CYLINDER = new THREE.CylinderGeometry(1, 1, 2, 24);
const PLANE = new THREE.BoxGeometry(2, 1, 2).translate(0, -0.5, 0);
const MARKER: Model = { geometry: new THREE.OctahedronGeometry(0.05), scale: ONE };

function taperedCapsule({ top_radius, bottom_radius, half_height }: Tapered): THREE.BufferGeometry {
  const rise = Math.asin((bottom_radius - top_radius) / (2 * half_height));
  const profile = new THREE.Path()
    .absarc(0, -half_height, bottom_radius, -Math.PI / 2, rise)
    .absarc(0, half_height, top_radius, rise, Math.PI / 2);
  return new THREE.LatheGeometry(profile.getPoints(4), 18);
}

function convexModel(convex: Convex): Model {
  const { box, sphere, cylinder, capsule, convex_hull, tapered_cylinder, tapered_capsule, plane } =
    convex;
  if (plane) return { geometry: PLANE, scale: ONE.clone().setScalar(plane.half_extent ?? 1000) };
  if (tapered_capsule) return { geometry: taperedCapsule(tapered_capsule), scale: ONE };
  if (tapered_cylinder) {
    const { top_radius, bottom_radius, half_height } = tapered_cylinder;
    const geometry = new THREE.CylinderGeometry(top_radius, bottom_radius, 2 * half_height, 24);
    return { geometry, scale: ONE };
  }
  if (box) return { geometry: BOX, scale: new THREE.Vector3().copy(box.half_extents) };
  if (sphere) return { geometry: SPHERE, scale: ONE.clone().multiplyScalar(sphere.radius) };
  if (cylinder) {
    const { radius, half_height } = cylinder;
    return { geometry: CYLINDER, scale: new THREE.Vector3(radius, half_height, radius) };
  }
  if (capsule) {
    return {
      geometry: new THREE.CapsuleGeometry(capsule.radius, 2 * capsule.half_height, 4, 12),
      scale: ONE,
    };
  }
  if (!convex_hull) return MARKER;
  const points = convex_hull.points.map((point) => new THREE.Vector3().copy(point));
  return { geometry: new ConvexGeometry(points), scale: ONE };
}

function compoundGeometry({ children }: NonNullable<Shape["compound"]>): THREE.BufferGeometry {
  return mergeGeometries(
    children.map((child) => {
      const { geometry, scale } = convexModel(child);
      const { x, y, z, w } = child.rotation ?? { x: 0, y: 0, z: 0, w: 1 };
      const place = new THREE.Matrix4().compose(
        new THREE.Vector3().copy(child.position ?? { x: 0, y: 0, z: 0 }),
        new THREE.Quaternion(x, y, z, w).normalize(),
        scale,
      );
      const copy = geometry.index ? geometry.toNonIndexed() : geometry.clone();
      return copy.deleteAttribute("uv").applyMatrix4(place);
    }),
  );
}

/** It has no normals, so it is shaded flat. */
function meshGeometry(coordinates: Float32Array, indices: Uint32Array): THREE.BufferGeometry {
  return new THREE.BufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(coordinates, 3))
    .setIndex(new THREE.BufferAttribute(indices, 1));
}

function fieldGeometry(
  field: NonNullable<Shape["height_field"]>,
  heights: Float32Array,
  holes: Uint32Array,
): THREE.BufferGeometry {
  const { columns, rows, spacing_x = 1, spacing_z = 1 } = field;
  const coordinates = new Float32Array(3 * heights.length);
  heights.forEach((height, sample) => {
    coordinates.set(
      [(sample % columns) * spacing_x, height, Math.floor(sample / columns) * spacing_z],
      3 * sample,
    );
  });
  const cells = (columns - 1) * (rows - 1);
  const indices = new Uint32Array(6 * cells);
  for (let cell = 0; cell < cells; ++cell) {
    const near = cell + Math.floor(cell / (columns - 1));
    const far = near + columns;
    indices.set([near, far, near + 1, near + 1, far, far + 1], 6 * cell);
  }
  for (const cell of holes) indices.fill(0, 6 * cell, 6 * cell + 6);
  return meshGeometry(coordinates, indices);
}

function patched(
  field: THREE.BufferGeometry,
  width: number,
  patches: number[][],
): THREE.BufferGeometry {
  const copy = field.clone();
  const points = copy.getAttribute("position");
  for (const [column, row, columns, ...heights] of patches) {
    heights.forEach((height, i) => {
      points.setY((row + Math.floor(i / columns)) * width + column + (i % columns), height);
    });
  }
  return copy;
}

function modelOf(shape: Shape, packet: Packet<object>, place: number): Model {
  const floats = (name: string): Float32Array => packet.floats(`${place}.${name}`);
  const integers = (name: string): Uint32Array => packet.integers(`${place}.${name}`);
  if (shape.compound) return { geometry: compoundGeometry(shape.compound), scale: ONE };
  if (shape.mesh)
    return { geometry: meshGeometry(floats("coordinates"), integers("indices")), scale: ONE };
  if (!shape.height_field) return convexModel(shape);
  return {
    geometry: fieldGeometry(shape.height_field, floats("heights"), integers("holes")),
    scale: ONE,
  };
}

export class Models {
  private readonly byKey = new Map<string, Model>();
  private readonly pieces = new Map<string, THREE.BufferGeometry>();
  private keys = new Map<number, string>();

  /** Fetches the shapes that it lacks, and forgets those that are no longer used. */
  async load(shapes: [number, string][]): Promise<void> {
    const used = new Set(shapes.map(([, key]) => key));
    const missing = [...used].filter((key) => !this.byKey.has(key));
    while (missing.length > 0) {
      const keys = missing.splice(0, KEYS_IN_A_CALL);
      const packet = await call<{ shapes: Shape[] }>("shapes", { keys });
      packet.header.shapes.forEach((shape, place) => {
        this.byKey.set(keys[place], { ...modelOf(shape, packet, place), shape });
      });
    }
    for (const [key, model] of this.byKey) {
      if (used.has(key)) continue;
      model.geometry.dispose();
      this.byKey.delete(key);
    }
    for (const geometry of this.pieces.values()) geometry.dispose();
    this.pieces.clear();
    this.keys = new Map(shapes);
  }

  /** A body without a shape gets a small marker. */
  get(shape: number, derived?: Derived): Model {
    const whole = this.byKey.get(this.keys.get(shape) ?? "") ?? MARKER;
    if (!derived) return whole;
    const scale = new THREE.Vector3(...derived.scale).multiply(whole.scale);
    const field = whole.shape?.height_field;
    if (field && derived.patches.length > 0) {
      const geometry = patched(whole.geometry, field.columns, derived.patches);
      this.pieces.set(`${derived.id}`, geometry);
      return { geometry, scale };
    }
    const all = whole.shape?.compound?.children;
    if (!all || derived.children.length === 0) return { geometry: whole.geometry, scale };
    const key = `${shape} ${derived.children}`;
    const children = derived.children.flatMap((place) => all[place] ?? []);
    const geometry = this.pieces.get(key) ?? compoundGeometry({ children });
    this.pieces.set(key, geometry);
    return { geometry, scale };
  }
}
