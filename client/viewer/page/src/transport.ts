// The bar that plays, steps and scrubs.
import type { Frame, Timeline } from "./api";
import type { CommandQueue } from "./command_queue";
import { byId, onKey, setText } from "./dom";

export class Transport {
  private readonly play = byId("play", HTMLButtonElement);
  private readonly back = byId("back", HTMLButtonElement);
  private readonly rewind = byId("rewind", HTMLButtonElement);
  private readonly restart = byId("restart", HTMLButtonElement);
  private readonly scrub = byId("scrub", HTMLInputElement);
  private timeline?: Timeline;
  private scrubbing = false;

  constructor(commands: CommandQueue) {
    const step = byId("step", HTMLButtonElement);
    this.play.onclick = () => commands.push("play", { playing: !this.timeline?.playing });
    this.back.onclick = () => commands.push("back");
    step.onclick = () => commands.push("step");
    this.rewind.onclick = () => commands.push("rewind");
    this.restart.onclick = () => commands.push("restart");
    this.scrub.oninput = () => commands.push("seek", { place: this.scrub.valueAsNumber });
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
    setText(this.play, timeline.playing ? "Pause" : timeline.starts_clock ? "Start clock" : "Play");
    setText(byId("tick", HTMLOutputElement), `tick ${version.tick}`);
    this.back.disabled = timeline.at <= timeline.first;
    // It keeps its place, or the slider would change its size under the pointer.
    this.rewind.hidden = !timeline.live;
    this.rewind.disabled = !timeline.rewindable;
    this.restart.hidden = !timeline.restartable;
    this.scrub.disabled = timeline.first === timeline.last;
    this.scrub.title = this.scrub.disabled ? "There is no history to go back through" : "";
    if (this.scrubbing) return;
    this.scrub.min = `${timeline.first}`;
    this.scrub.max = `${timeline.last}`;
    this.scrub.value = `${timeline.at}`;
  }
}
