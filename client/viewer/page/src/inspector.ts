import type { BodyInfo, Vec3 } from "./api";
import { byId, make, setText } from "./dom";

function triple({ x, y, z }: Vec3): string {
  return [x, y, z].map((value) => (Math.abs(value) < 5e-4 ? 0 : value).toFixed(3)).join(", ");
}

function factsOf({ body, activity, mass_properties }: BodyInfo): [string, string][] {
  const facts: [string, string][] = [
    ["State", `${body.motion}, ${activity.replace("_", " ")}`],
    ["Position, m", triple(body.position)],
    ["Velocity, m/s", triple(body.linear_velocity)],
    ["Spin, rad/s", triple(body.angular_velocity)],
    ["Friction, restitution", `${body.friction}, ${body.restitution}`],
    ["Shape, group, tag", `${body.shape}, ${body.group}, ${body.tag}`],
  ];
  if (mass_properties?.mass)
    facts.push(["Mass, kg", `${Number(mass_properties.mass.toPrecision(5))}`]);
  return facts;
}

export function inspect(info: BodyInfo | null): void {
  byId("inspector", HTMLElement).hidden = !info;
  if (!info) return;
  setText(byId("body-title", HTMLElement), `Body ${info.body.id} ${info.body.name}`.trim());
  const facts = factsOf(info);
  const list = byId("body-facts", HTMLElement);
  // Left alone while nothing changes, so that its text can be selected.
  if (list.textContent === facts.flat().join("")) return;
  list.replaceChildren(...facts.flatMap(([name, value]) => [make("dt", name), make("dd", value)]));
}
