// Values against ticks, on a logarithmic scale.

export interface Line {
  color: string;
  /** Of the run before a restart or a rewind. */
  earlier?: boolean;
  points: [tick: number, value: number][];
}

export const PLOTTED_TICKS = 600;
const TICKS_IN_A_STRETCH = 120; // by which the axis grows until it is full
const MARGIN = { left: 46, right: 6, top: 12, bottom: 18 };
const MOST_LABELS = 4;

/** Values below `floor`, which is a power of ten, lie on the axis. `now` is marked. */
export function plot(canvas: HTMLCanvasElement, lines: Line[], floor: number, now: number): void {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);

  const points = lines.flatMap((line) => line.points);
  const present = lines.flatMap((line) => (line.earlier ? [] : line.points));
  const reached = Math.min(PLOTTED_TICKS - 1, Math.max(...points.map(([tick]) => tick)));
  const latest = Math.max(now, reached, ...present.map(([tick]) => tick));
  const last =
    latest < PLOTTED_TICKS
      ? TICKS_IN_A_STRETCH * (1 + Math.floor(latest / TICKS_IN_A_STRETCH))
      : latest;
  const first = Math.max(0, last - PLOTTED_TICKS);
  const low = Math.round(Math.log10(floor));
  const decades =
    Math.ceil(Math.log10(Math.max(10 * floor, ...points.map(([, value]) => value)))) - low;
  const stride = Math.ceil(decades / MOST_LABELS);
  const high = low + stride * Math.ceil(decades / stride);
  const bottom = height - MARGIN.bottom;
  const x = (tick: number): number =>
    MARGIN.left + ((tick - first) / (last - first)) * (width - MARGIN.left - MARGIN.right);
  const y = (value: number): number =>
    bottom - ((Math.log10(Math.max(value, floor)) - low) / (high - low)) * (bottom - MARGIN.top);
  const stroke = (color: string, thickness: number, path: Line["points"]): void => {
    pen.strokeStyle = color;
    pen.lineWidth = thickness;
    pen.beginPath();
    for (const [tick, value] of path)
      if (tick >= first && tick <= last) pen.lineTo(x(tick), y(value));
    pen.stroke();
  };

  pen.font = "11px system-ui, sans-serif";
  pen.fillStyle = "#9aa4b2";
  pen.fillText(`tick ${first}`, x(first), height - 3);
  pen.textAlign = "right";
  pen.fillText(`${last}`, x(last), height - 3);
  for (let power = low; power <= high; power += stride) {
    const value = Number(`1e${power}`);
    stroke("#323945", 1, [
      [first, value],
      [last, value],
    ]);
    pen.fillText(power > 4 ? `1e${power}` : `${value}`, MARGIN.left - 5, y(value) + 4);
  }
  stroke("#9aa4b2", 1, [
    [now, floor],
    [now, 10 ** high],
  ]);
  for (const { color, earlier, points } of lines) {
    pen.setLineDash(earlier ? [3, 3] : []);
    stroke(color, earlier ? 1 : 1.5, points);
  }
}
