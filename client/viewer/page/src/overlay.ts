// The lines and triangles of the Draw call, over the bodies.
import * as THREE from "three";
import type { Packet } from "./api";

function geometryOf(
  vertices: Float32Array,
  colors: Uint32Array,
  corners: number,
): THREE.BufferGeometry {
  const tints = new Float32Array(vertices.length);
  const color = new THREE.Color();
  colors.forEach((hex, place) => {
    color.setHex(hex);
    for (let corner = 0; corner < corners; ++corner)
      color.toArray(tints, 3 * (corners * place + corner));
  });
  return new THREE.BufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(vertices, 3))
    .setAttribute("color", new THREE.BufferAttribute(tints, 3));
}

export class Overlay {
  readonly object = new THREE.Group();
  // An anchor is usually inside a body, so nothing hides these.
  private readonly look = { vertexColors: true, depthTest: false, transparent: true };
  private readonly lines = new THREE.LineSegments(
    undefined,
    new THREE.LineBasicMaterial(this.look),
  );
  private readonly triangles = new THREE.Mesh(undefined, new THREE.MeshBasicMaterial(this.look));

  constructor() {
    this.object.add(this.lines, this.triangles);
  }

  show(packet: Packet<object>, center: THREE.Vector3): void {
    this.object.position.copy(center);
    this.lines.geometry.dispose();
    this.lines.geometry = geometryOf(packet.floats("lines"), packet.integers("line_colors"), 2);
    this.triangles.geometry.dispose();
    this.triangles.geometry = geometryOf(
      packet.floats("triangles"),
      packet.integers("triangle_colors"),
      3,
    );
    for (const part of [this.lines, this.triangles]) {
      part.visible = part.geometry.getAttribute("position").count > 0;
    }
  }
}
