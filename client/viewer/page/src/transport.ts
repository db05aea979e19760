// The bar that plays, steps and scrubs.
import type { Frame, Timeline } from "./api";
import { byId, onKey, setText } from "./dom";
import type { Orders } from "./orders";

export class Transport {
  private readonly play = byId("play", HTMLButtonElement);
  private readonly back = byId("back", HTMLButtonElement);
  private readonly rewind = byId("rewind", HTMLButtonElement);
  private readonly restart = byId("restart", HTMLButtonElement);
  private readonly scrub = byId("scrub", HTMLInputElement);
  private timeline?: Timeline;
  private scrubbing = false;

  constructor(orders: Orders) {
    const step = byId("step", HTMLButtonElement);
    this.play.onclick = () => orders.give("play", { playing: !this.timeline?.playing });
    this.back.onclick = () => orders.give("back");
    step.onclick = () => orders.give("step");
    this.rewind.onclick = () => orders.give("rewind");
    this.restart.onclick = () => orders.give("restart");
    this.scrub.oninput = () => orders.give("seek", { place: this.scrub.valueAsNumber });
    this.scrub.onpointerdown = () => {
      this.scrubbing = true;
    };
    window.addEventListener("pointerup", () => {
      this.scrubbing = false;
    });
    onKey(" ", () => this.play.click());
    onKey("ArrowLeft", () => this.back.click());
    onKey("ArrowRight", () => step.click());
  }

  show({ timeline, version }: Frame): void {
    this.timeline = timeline;
    setText(this.play, timeline.playing ? "Pause" : "Play");
    setText(byId("tick", HTMLOutputElement), `tick ${version.tick}`);
    this.back.disabled = timeline.at <= timeline.first;
    this.rewind.hidden = !timeline.rewindable;
    this.restart.hidden = !timeline.restartable;
    this.scrub.disabled = timeline.first === timeline.last;
    this.scrub.title = this.scrub.disabled ? "There is no history to go back through" : "";
    if (this.scrubbing) return;
    this.scrub.min = `${timeline.first}`;
    this.scrub.max = `${timeline.last}`;
    this.scrub.value = `${timeline.at}`;
  }
}
