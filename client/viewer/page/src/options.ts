// The choices of what to draw.
import { LEGENDS } from "./colors";
import { byId, make, swatch } from "./dom";

export class Options {
  private readonly choice = byId("coloring", HTMLSelectElement);
  private readonly scale = byId("guide-scale", HTMLInputElement);
  private readonly layers = ["constraints", "contacts", "bounds"].map((id) =>
    byId(id, HTMLInputElement),
  );

  constructor(onChange: () => void) {
    for (const control of [this.choice, this.scale, ...this.layers]) {
      control.oninput = () => {
        this.showLegend();
        onChange();
      };
    }
    this.showLegend();
  }

  get coloring(): string {
    return this.choice.value;
  }

  /** A DrawRequest, less its centre. */
  get drawing(): object {
    const factor = 2 ** this.scale.valueAsNumber;
    const sizes = {
      guide_size: 0.4,
      frame_size: 0.25,
      point_radius: 0.025,
      arrow_head_size: 0.07,
      arrow_shaft_radius: 0.006,
    };
    return {
      ...Object.fromEntries(this.layers.map(({ id, checked }) => [id, checked])),
      style: Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, factor * size])),
    };
  }

  private showLegend(): void {
    const entries = LEGENDS[this.coloring].map(([color, label]) =>
      make("li", swatch(color), label),
    );
    byId("legend", HTMLElement).replaceChildren(...entries);
  }
}
