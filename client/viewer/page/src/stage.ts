// The camera, the lights and the renderer. It draws only when something has changed.
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

const FIELD_OF_VIEW = 35;
const TO_CAMERA = new THREE.Vector3(0.45, 0.3, 1).normalize();
const TO_SUN = new THREE.Vector3(-0.35, 1, 0.55).normalize();

export class Stage {
  readonly scene = new THREE.Scene();
  readonly camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW);
  readonly orbit: OrbitControls;
  private readonly renderer: THREE.WebGLRenderer;
  private readonly sun = new THREE.DirectionalLight("#ffffff", 2);
  private pending = false;

  constructor(readonly canvas: HTMLCanvasElement) {
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    this.sun.shadow.mapSize.set(2048, 2048);
    this.scene.background = new THREE.Color("#12151a");
    this.scene.add(this.sun, this.sun.target, new THREE.HemisphereLight("#ffffff", "#505866", 1.3));

    this.camera.position.copy(TO_CAMERA).multiplyScalar(10);
    this.orbit = new OrbitControls(this.camera, canvas);
    this.orbit.addEventListener("change", () => this.redrawSoon());
    new ResizeObserver(() => this.resize()).observe(canvas);
    this.resize();
  }

  set shadows(on: boolean) {
    this.sun.castShadow = on;
  }

  get drawCalls(): number {
    return this.renderer.info.render.calls;
  }

  fit({ center, radius }: THREE.Sphere): void {
    const sine =
      Math.sin(THREE.MathUtils.degToRad(FIELD_OF_VIEW / 2)) * Math.min(1, this.camera.aspect);
    const away = this.camera.position
      .clone()
      .sub(this.orbit.target)
      .setLength(radius / sine);
    this.orbit.target.copy(center);
    this.camera.position.addVectors(center, away);
    this.orbit.update();
  }

  pan(shift: THREE.Vector3): void {
    this.orbit.target.add(shift);
    this.camera.position.add(shift);
  }

  draw(): void {
    // Depth and shadows are precise at whatever scale is in view.
    const distance = this.orbit.getDistance();
    this.camera.near = distance / 100;
    this.camera.far = distance * 1000;
    this.camera.updateProjectionMatrix();
    const half = 0.7 * distance;
    const bounds = { left: -half, right: half, top: half, bottom: -half, near: 0, far: 4 * half };
    Object.assign(this.sun.shadow.camera, bounds).updateProjectionMatrix();
    this.sun.shadow.normalBias = half / 500;
    this.sun.target.position.copy(this.orbit.target);
    this.sun.position.copy(this.orbit.target).addScaledVector(TO_SUN, 2 * half);
    this.renderer.render(this.scene, this.camera);
    this.pending = false;
  }

  private redrawSoon(): void {
    this.pending = true;
    requestAnimationFrame(() => this.pending && this.draw());
  }

  private resize(): void {
    const { clientWidth, clientHeight } = this.canvas;
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(clientWidth, clientHeight, false);
    this.camera.aspect = clientWidth / Math.max(clientHeight, 1);
    this.redrawSoon();
  }
}
