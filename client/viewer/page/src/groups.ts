// The table of quality groups, the chosen one's settings, and the plots.
import type { Frame, GroupReport, Quality } from "./api";
import { groupColor } from "./colors";
import type { CommandQueue } from "./command_queue";
import { byId, make, setText, swatch } from "./dom";
import { type Line, PLOTTED_TICKS, plot } from "./plot";

const MOST_PLOTTED = 6;
const LEAST_GAP_MM = 0.001;
const LEAST_COST_MS = 0.001;
const TOLERANCES_MM = { least: 0.01, most: 1000 };

interface Sample {
  tick: number;
  gap: number;
  cost: number;
}

function nameOf({ group }: GroupReport): string {
  return group.name || `group ${group.id}`;
}

function methodOf({ state }: GroupReport): string {
  if (state.rows === 0) return "at rest";
  if (state.solver === "direct") return "direct";
  return `${state.fallback === "none" ? "iterative" : "fell back"} ×${state.multiplier}`;
}

export class Groups {
  private readonly rows = byId("group-rows", HTMLTableSectionElement);
  private readonly solver = byId("solver", HTMLSelectElement);
  private readonly multiplier = byId("multiplier", HTMLInputElement);
  private readonly projection = byId("projection", HTMLSelectElement);
  private readonly tolerance = byId("tolerance", HTMLInputElement);
  private samples = new Map<number, Sample[]>();
  private earlier = new Map<number, Sample[]>();
  private epoch = "";
  private chosen = 0;
  private listed = "";

  constructor(private readonly commands: CommandQueue) {
    const set = (quality: Partial<Quality>): void =>
      commands.push("quality", { group: { id: this.chosen, ...quality } });
    this.solver.onchange = () => set({ solver: this.solver.value });
    this.multiplier.onchange = () => set({ multiplier: Number(this.multiplier.value) });
    this.projection.onchange = () => set({ projection: this.projection.value });
    this.tolerance.onchange = () => {
      const { least, most } = TOLERANCES_MM;
      const millimetres = Number(this.tolerance.value);
      if (millimetres === 0 || (millimetres >= least && millimetres <= most))
        set({ tolerance: millimetres / 1000 });
      else commands.refuse(`tolerance: must be 0, or from ${least} to ${most} mm`);
    };
  }

  show(frame: Frame): void {
    const { groups, timeline, version } = frame;
    byId("groups", HTMLElement).hidden = groups.length === 0;
    if (groups.length === 0) return;
    const chosen = groups.find(({ group }) => group.id === this.chosen) ?? groups[0];
    this.chosen = chosen.group.id;
    this.list(groups);
    this.showQuality(chosen, timeline.editable);
    // Looking at a live world's past leaves its plots as they are.
    if (timeline.editable || !timeline.live) this.sample(frame);

    const plotted = [chosen, ...groups.filter((report) => report !== chosen)].slice(
      0,
      MOST_PLOTTED,
    );
    const lines = (field: "gap" | "cost"): Line[] =>
      [this.earlier, this.samples].flatMap((run) =>
        plotted.map(({ group }) => ({
          color: groupColor(group.id),
          earlier: run === this.earlier,
          points: (run.get(group.id) ?? []).map((sample) => [sample.tick, sample[field]]),
        })),
      );
    plot(byId("error-plot", HTMLCanvasElement), lines("gap"), LEAST_GAP_MM, version.tick);
    plot(byId("cost-plot", HTMLCanvasElement), lines("cost"), LEAST_COST_MS, version.tick);
  }

  private list(groups: GroupReport[]): void {
    const names = JSON.stringify(groups.map(({ group }) => [group.id, group.name]));
    if (names !== this.listed)
      this.rows.replaceChildren(...groups.map((report) => this.makeRow(report)));
    this.listed = names;
    groups.forEach((report, place) => {
      const row = this.rows.rows[place];
      const gap = 1000 * report.state.linear_error;
      row.classList.toggle("chosen", report.group.id === this.chosen);
      setText(row.cells[1], methodOf(report));
      setText(row.cells[2], gap.toFixed(gap < 10 ? 3 : 1));
    });
  }

  private makeRow(report: GroupReport): HTMLTableRowElement {
    const button = make("button", swatch(groupColor(report.group.id)), nameOf(report));
    const row = make("tr", make("td", button), make("td"), make("td"));
    row.onclick = () => {
      this.chosen = report.group.id;
      this.commands.requestFrame();
    };
    return row;
  }

  private showQuality(report: GroupReport, editable: boolean): void {
    byId("quality", HTMLFieldSetElement).disabled = !editable;
    setText(byId("quality-title", HTMLElement), nameOf(report));
    const put = (control: HTMLInputElement | HTMLSelectElement, value: string | number): void => {
      if (document.activeElement !== control) control.value = `${value}`;
    };
    put(this.solver, report.group.solver);
    put(this.multiplier, report.group.multiplier);
    put(this.projection, report.group.projection);
    put(this.tolerance, Number((1000 * report.group.tolerance).toPrecision(6)));
  }

  private sample({ groups, timeline, version: { tick, epoch } }: Frame): void {
    if (timeline.live && epoch !== this.epoch) this.earlier = this.samples;
    this.epoch = epoch;
    this.samples = new Map(
      groups.map(({ group, state }) => {
        const kept = (this.samples.get(group.id) ?? []).filter(
          (old) => old.tick < tick && old.tick >= tick - PLOTTED_TICKS,
        );
        kept.push({ tick, gap: 1000 * state.linear_error, cost: 1000 * state.seconds });
        return [group.id, kept];
      }),
    );
  }
}
