import { type Bodies, Predictor } from "taut-physics";
import { type Keys, Player } from "./player.js";
import { BALL, LEVEL } from "./rules.js";
import { View } from "./view.js";

declare global {
  /** For the console, and for tests. */
  var game: { player: Player; drawn?: Bodies };
}

const element = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;

const held = new Set<string>();
addEventListener("keyup", ({ code }) => held.delete(code));
addEventListener("blur", () => held.clear());
addEventListener("keydown", (event) => {
  held.add(event.code);
  if (/^(Arrow|Space)/.test(event.code)) event.preventDefault(); // or they would work the controls
});

function readKeys(): Keys {
  const down = (...codes: string[]) => Number(codes.some((code) => held.has(code)));
  return {
    run: [
      down("KeyD", "ArrowRight") - down("KeyA", "ArrowLeft"),
      down("KeyS", "ArrowDown") - down("KeyW", "ArrowUp"),
    ],
    jump: held.has("Space"),
    kick: held.has("KeyF"),
    drive: [down("KeyI") - down("KeyK"), down("KeyL") - down("KeyJ")],
  };
}

const predictor = await Predictor.create();
predictor.preload(LEVEL);
const player = new Player(predictor);
const view = new View(element("pitch"));
globalThis.game = { player };

const slider = element<HTMLInputElement>("lag");
slider.oninput = () => {
  player.link.lagMs = slider.valueAsNumber;
  element("lag-text").textContent = `${slider.value} ms`;
};
element("desync").onclick = () => {
  if (predictor.status.ready)
    predictor.injectDesync({ commands: [{ applyImpulse: { id: BALL, impulse: [0, 6, 0] } }] });
};

let counted = 0;
setInterval(() => {
  const { tick, serverTick, inStep, desyncs } = predictor.status;
  element("status").textContent =
    player.closed ||
    [
      `round trip ${player.roundTripMs.toFixed(0)} ms`,
      `${tick - serverTick} ticks ahead`,
      `${((player.link.bytes - counted) / 500).toFixed(1)} kB/s`,
      inStep ? "in step" : "out of step",
      `desyncs: ${desyncs}`,
    ].join(" · ");
  counted = player.link.bytes;
}, 500);

let last = performance.now();
function frame(): void {
  requestAnimationFrame(frame);
  const now = performance.now();
  game.drawn = player.frame(now - last, readKeys());
  last = now;
  view.draw(game.drawn, player.body);
  for (const [team, goals] of player.score.entries())
    element(`team-${team}`).textContent = `${goals}`;
  element("goal").hidden = !player.goalPending;
}
frame();
