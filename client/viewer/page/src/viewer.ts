// Asks for a frame, and hands its parts to what shows them.
import { call, type Frame } from "./api";
import { Bodies, type Body } from "./bodies";
import { bodyColor } from "./colors";
import type { CommandQueue } from "./command_queue";
import { byId, onKey, setText } from "./dom";
import { Finder } from "./finder";
import { Framing } from "./framing";
import { Groups } from "./groups";
import { inspect } from "./inspector";
import { Options } from "./options";
import { Overlay } from "./overlay";
import { Pointer } from "./pointer";
import { showRigs } from "./rigs";
import { Models } from "./shapes";
import { Stage } from "./stage";
import { Transport } from "./transport";

const MOST_BODIES_WITH_SHADOWS = 1000;

export class Viewer {
  private readonly stage = new Stage(byId("stage", HTMLCanvasElement));
  private readonly models = new Models();
  private readonly bodies = new Bodies();
  private readonly overlay = new Overlay();
  private readonly framing = new Framing(this.stage, this.bodies);
  private readonly follow = byId("follow", HTMLInputElement);
  private readonly finder: Finder;
  private readonly options: Options;
  private readonly pointer: Pointer;
  private readonly transport: Transport;
  private readonly groups: Groups;
  private layout = 0;
  private drawn = "";

  constructor(commands: CommandQueue) {
    this.options = new Options(() => commands.requestFrame());
    this.pointer = new Pointer(this.stage, this.bodies, commands);
    this.transport = new Transport(commands);
    this.groups = new Groups(commands);
    this.stage.scene.add(this.bodies.object, this.overlay.object);
    this.finder = new Finder((id, asked) => {
      this.pointer.selected = id;
      if (this.selected) this.framing.fit(this.selected);
      else commands.refuse(`There is no body "${asked}".`);
      this.follow.checked = true;
      commands.requestFrame();
    });
    onKey("f", () => this.framing.fit(this.selected));
  }

  /** `changed` is false if the picture is the one that was already shown. */
  async refresh(): Promise<{ frame: Frame; changed: boolean }> {
    const { coloring, drawing } = this.options;
    const { selected, origin } = this.pointer;
    const center = this.stage.orbit.target.clone();
    const draw = { ...drawing, center: center.clone().add(origin).toArray() };
    const packet = await call<Frame>("frame", {
      known_layout: this.layout,
      errors: coloring === "error",
      body: selected,
      draw,
    });
    const frame = packet.header;
    if (frame.layout) {
      await this.models.load(frame.layout.shapes);
      this.bodies.arrange(packet.integers("layout"), frame.layout.derived, this.models);
      this.stage.shadows = this.bodies.all.length <= MOST_BODIES_WITH_SHADOWS;
      this.finder.list(frame.layout.names);
      this.layout = frame.layout.number;
    }
    origin.fromArray(frame.origin);
    this.pointer.editable = frame.timeline.editable;
    this.pointer.hold();

    const picture = JSON.stringify([
      frame.version,
      this.layout,
      coloring,
      selected,
      this.follow.checked,
      draw,
    ]);
    const changed = picture !== this.drawn;
    this.drawn = picture;
    if (changed) {
      this.bodies.move(packet.floats("poses"), packet.floats("errors"));
      this.bodies.paint((body) => bodyColor(body, coloring, body.id === selected));
      this.overlay.show(packet, center);
      if (frame.version.tick === 0) this.framing.restart();
      this.framing.update(
        this.follow.checked && !this.pointer.dragging ? this.selected : undefined,
      );
      this.stage.draw();
    }
    this.transport.show(frame);
    this.groups.show(frame);
    showRigs(frame.rigs);
    inspect(frame.body);
    const counts = `bodies ${this.bodies.all.length} · draw calls ${this.stage.drawCalls}`;
    setText(byId("stats", HTMLElement), `${counts} · hash ${frame.version.hash}`);
    return { frame, changed };
  }

  private get selected(): Body | undefined {
    return this.bodies.all.find(({ id, present }) => id === this.pointer.selected && present);
  }
}
