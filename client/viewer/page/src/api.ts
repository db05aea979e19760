// The calls that `taut view` answers, and what they carry.

export type Triple = [number, number, number];
export interface Vec3 {
  x: number;
  y: number;
  z: number;
}
export interface Quat extends Vec3 {
  w: number;
}

export interface Tapered {
  top_radius: number;
  bottom_radius: number;
  half_height: number;
}

export interface Convex {
  sphere?: { radius: number };
  box?: { half_extents: Vec3 };
  capsule?: { radius: number; half_height: number };
  cylinder?: { radius: number; half_height: number };
  convex_hull?: { points: Vec3[] };
  tapered_cylinder?: Tapered;
  tapered_capsule?: Tapered;
  plane?: { half_extent?: number };
}

/** The long lists of a mesh or a height field are among the packet's arrays. */
export interface Shape extends Convex {
  mesh?: object;
  height_field?: { columns: number; rows: number; spacing_x?: number; spacing_z?: number };
  compound?: { children: (Convex & { position?: Vec3; rotation?: Quat })[] };
}

/** A body that has a scale, patched heights, or only some of its compound's children. */
export interface Derived {
  id: number;
  scale: Triple;
  children: number[];
  /** Each has its column, row and columns, and then its heights. */
  patches: number[][];
}

export interface BodyInfo {
  body: {
    id: number;
    name: string;
    shape: number;
    motion: string;
    group: number;
    tag: string;
    friction: number;
    restitution: number;
    position: Vec3;
    linear_velocity: Vec3;
    angular_velocity: Vec3;
  };
  activity: string;
  mass_properties?: { mass: number };
}

export interface Quality {
  solver: string;
  multiplier: number;
  projection: string;
  tolerance: number;
}

export interface GroupReport {
  group: Quality & { id: number; name: string };
  state: {
    linear_error: number;
    solver: string;
    fallback: string;
    multiplier: number;
    rows: number;
    seconds: number;
  };
}

export interface RaisedRig {
  body: number;
  cause: string;
  stabilized: boolean;
  direct: boolean;
  substeps: number;
  work: number | string;
  at_limit: boolean;
}

export interface Timeline {
  first: number;
  last: number;
  at: number;
  playing: boolean;
  live: boolean;
  starts_clock: boolean;
  editable: boolean;
  rewindable: boolean;
  restartable: boolean;
  notice: string;
}

export interface Frame {
  version: { tick: number; revision: number; epoch: string; hash: string };
  timeline: Timeline;
  /** Every position in the arrays is relative to it. */
  origin: Triple;
  groups: GroupReport[];
  rigs: RaisedRig[];
  body: BodyInfo | null;
  /** Present if the page's is out of date. It gives a key for each shape's id. */
  layout?: {
    number: number;
    shapes: [number, string][];
    derived: Derived[];
    names: [number, string][];
  };
  truncated?: boolean;
}

/** A JSON header, and named arrays. One that is absent reads as empty. */
export class Packet<Header> {
  readonly header: Header & { arrays: Record<string, [number, number] | undefined> };
  private readonly start: number;

  constructor(private readonly bytes: ArrayBuffer) {
    const length = new DataView(bytes).getUint32(0, true);
    this.header = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, length)));
    this.start = 4 + length;
  }

  floats(name: string): Float32Array {
    return new Float32Array(this.bytes, ...this.find(name));
  }

  integers(name: string): Uint32Array {
    return new Uint32Array(this.bytes, ...this.find(name));
  }

  private find(name: string): [number, number] {
    const [place, count] = this.header.arrays[name] ?? [0, 0];
    return [this.start + 4 * place, count];
  }
}

export async function call<Header = object>(
  name: string,
  given: object = {},
): Promise<Packet<Header>> {
  const response = await fetch(`api/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${location.hash.slice(1)}` },
    body: JSON.stringify(given),
  }).catch(() => {
    throw new Error("taut view is not running any more.");
  });
  if (!response.ok) throw new Error(await response.text());
  return new Packet(await response.arrayBuffer());
}
