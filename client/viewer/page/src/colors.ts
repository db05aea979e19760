// The palette is Okabe and Ito's, whose colours stay apart for the colour-blind.
import * as THREE from "three";
import { Activity, type Body, Motion } from "./bodies";

const GROUP_COLORS = ["#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#f0e442", "#d55e00", "#0072b2"];
const STATIC = "#4b535f";
const PLAIN = "#b4bcc8";
const AWAKE = "#e69f00";
const ASLEEP = "#0072b2";
const SET_ASIDE = "#cc79a7";
/** For gaps of 0.1, 1, 10 and 100 mm, or as many tenths of a degree. */
const ERROR_RAMP = ["#56b4e9", "#f0e442", "#e69f00", "#e03000"];

export const LEGENDS: Record<string, [string, string][]> = {
  group: [
    [PLAIN, "no group"],
    [STATIC, "static"],
  ],
  sleep: [
    [AWAKE, "awake"],
    [ASLEEP, "asleep"],
    [SET_ASIDE, "set aside"],
  ],
  error: [
    [ERROR_RAMP[0], "0.1 mm"],
    [ERROR_RAMP[1], "1 mm or 0.1°"],
    [ERROR_RAMP[2], "10 mm"],
    [ERROR_RAMP[3], "100 mm"],
    [PLAIN, "no joint"],
  ],
};

const parsed = new Map(
  [...GROUP_COLORS, ...ERROR_RAMP, STATIC, PLAIN].map((name) => [name, new THREE.Color(name)]),
);
const WHITE = new THREE.Color("#ffffff");
const scratch = new THREE.Color();

export function groupColor(group: number): string {
  return group === 0 ? PLAIN : GROUP_COLORS[(group - 1) % GROUP_COLORS.length];
}

function color(name: string): THREE.Color {
  return parsed.get(name) ?? new THREE.Color(name);
}

function errorColor({ gap, angle }: Body): THREE.Color {
  if (gap < 0) return color(PLAIN);
  const millimetres = Math.max(1000 * gap, 10 * THREE.MathUtils.radToDeg(angle));
  const place = THREE.MathUtils.clamp(Math.log10(millimetres) + 1, 0, ERROR_RAMP.length - 1);
  return scratch.lerpColors(
    color(ERROR_RAMP[Math.floor(place)]),
    color(ERROR_RAMP[Math.ceil(place)]),
    place % 1,
  );
}

function baseColor(body: Body, coloring: string): THREE.Color {
  if (body.motion === Motion.STATIC) return color(body.solid ? STATIC : PLAIN);
  if (coloring === "error") return errorColor(body);
  if (coloring === "group") return color(groupColor(body.group));
  if (body.activity === Activity.SET_ASIDE) return color(SET_ASIDE);
  return color(body.activity === Activity.AWAKE ? AWAKE : ASLEEP);
}

/** Valid until the next call. Shades differ a little, so that bodies that touch can be told apart. */
export function bodyColor(body: Body, coloring: string, selected: boolean): THREE.Color {
  scratch.copy(baseColor(body, coloring));
  if (selected) return scratch.lerp(WHITE, body.motion === Motion.STATIC ? 0.1 : 0.7);
  return scratch.multiplyScalar(1 - 0.3 * ((body.id * 0.618) % 1));
}
