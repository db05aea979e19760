import type { Bodies } from "taut-physics";
import * as three from "three";
import * as rules from "./rules.js";

const TEAM_COLORS = [0xe5533d, 0x3d8be5];
const COLORS = { grass: 0x4f9a4a, wall: 0xd8dde2, crate: 0xc8964f };

function paint(geometry: three.BufferGeometry, color: number, opacity = 1): three.Mesh {
  const flatShading = geometry instanceof three.IcosahedronGeometry;
  const material = { color, opacity, transparent: opacity < 1, flatShading };
  return new three.Mesh(geometry, new three.MeshLambertMaterial(material));
}

function blockOf({ id, look, half: [x, y, z] }: rules.Block): three.Object3D {
  if (look === "fence") return new three.Object3D();
  const box = new three.BoxGeometry(2 * x, 2 * y, 2 * z);
  if (look === "goal") return paint(box, TEAM_COLORS[1 - rules.GOALS.indexOf(id)], 0.55);
  const mesh = paint(box, COLORS[look]);
  if (look === "crate") {
    const edges = new three.LineBasicMaterial({ color: 0x5b4020 });
    mesh.add(new three.LineSegments(new three.EdgesGeometry(box), edges));
  }
  if (look === "grass") {
    for (const line of [new three.RingGeometry(2.9, 3, 48), new three.PlaneGeometry(0.1, 2 * z)])
      mesh.add(paint(line.rotateX(-Math.PI / 2).translate(0, y + 0.01, 0), 0xe8f3e6));
  }
  return mesh;
}

function carOf(team: number): three.Object3D {
  const [x, y, z] = rules.CAR_HALF;
  const car = paint(new three.BoxGeometry(2 * x, 2 * y, 2 * z), TEAM_COLORS[team]);
  for (const position of rules.WHEELS) {
    const tyre = new three.CylinderGeometry(rules.WHEEL_RADIUS, rules.WHEEL_RADIUS, 0.25);
    car.add(paint(tyre.rotateZ(Math.PI / 2).translate(...position), 0x22262b));
  }
  return car;
}

function modelOf(id: number, own: boolean): three.Object3D {
  const block = rules.BLOCKS.find((each) => each.id === id);
  if (block) return blockOf(block);
  if (rules.CARS.includes(id)) return carOf(rules.CARS.indexOf(id));
  if (id === rules.BALL)
    return paint(new three.IcosahedronGeometry(rules.BALL_RADIUS, 1), 0xffffff);
  const { radius, halfHeight } = rules.PLAYER_SHAPE.capsule;
  const body = paint(
    new three.CapsuleGeometry(radius, 2 * halfHeight),
    TEAM_COLORS[rules.teamOf(id)],
  );
  if (own)
    body.add(
      paint(new three.ConeGeometry(0.3, 0.5).rotateX(Math.PI).translate(0, 1.4, 0), 0xffe14d),
    );
  return body;
}

/** Draws the bodies that the predictor holds. */
export class View {
  readonly #renderer: three.WebGLRenderer;
  readonly #scene = new three.Scene();
  readonly #camera = new three.PerspectiveCamera(40, 1, 5, 200);
  readonly #models = new Map<number, three.Object3D>();
  readonly #shadow = paint(
    new three.CircleGeometry(rules.BALL_RADIUS).rotateX(-Math.PI / 2),
    0,
    0.35,
  );

  constructor(canvas: HTMLCanvasElement) {
    this.#renderer = new three.WebGLRenderer({ canvas, antialias: true });
    const sun = new three.DirectionalLight(0xffffff, 1.8);
    sun.position.set(-1, 3, 2);
    this.#scene.add(sun, new three.AmbientLight(0xffffff, 1.2), this.#shadow);
    this.#scene.background = new three.Color(0x16202a);
    this.#resize();
    addEventListener("resize", () => this.#resize());
  }

  draw({ ids, positions, rotations }: Bodies, ownBody: number): void {
    for (const model of this.#models.values()) model.visible = false;
    ids.forEach((id, i) => {
      const model = this.#models.get(id) ?? modelOf(id, id === ownBody);
      if (!model.parent) this.#scene.add(model);
      this.#models.set(id, model);
      model.visible = true;
      model.position.fromArray(positions, 3 * i);
      model.quaternion.fromArray(rotations, 4 * i);
      if (id === rules.BALL) this.#shadow.position.copy(model.position).setY(0.02);
    });
    this.#renderer.render(this.#scene, this.#camera);
  }

  #resize(): void {
    this.#renderer.setSize(innerWidth, innerHeight);
    this.#camera.aspect = innerWidth / innerHeight;
    this.#camera.position.set(0, 26, 27).multiplyScalar(Math.max(1, 1.6 / this.#camera.aspect));
    this.#camera.lookAt(0, 0, 0.5);
    this.#camera.updateProjectionMatrix();
  }
}
