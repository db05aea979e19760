// Plays tests/portability/local/script.txt as play.c does, in Node.js or in a browser.
import { toBinary } from "@bufbuild/protobuf";
import { LocalWorld, parseJson, parseScene, type ReadMethod, TautError, v1 } from "taut-physics";

const [FNV_BASIS, FNV_PRIME] = [2166136261, 16777619];

function fold(start: number, { buffer, byteOffset, byteLength }: ArrayBufferView): number {
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  return bytes.reduce((hash, byte) => Math.imul(hash ^ byte, FNV_PRIME) >>> 0, start);
}

const hex = (value: number | bigint, digits: number) => value.toString(16).padStart(digits, "0");

function takeWord(text: string): [word: string, rest: string] {
  const [word, ...rest] = text.split(" ");
  return [word, rest.join(" ")];
}

/** `read` gives a file of the checkout. */
export async function play(read: (path: string) => Promise<Uint8Array>): Promise<string> {
  const readText = async (path: string) => new TextDecoder().decode(await read(path));
  let world = await LocalWorld.create();
  let readings = FNV_BASIS;
  let printed = "";

  const note = (...arrays: ArrayBufferView[]) => {
    readings = arrays.reduce(fold, readings);
  };
  const noteChanges = () => {
    const { ids, positions, rotations } = world.changedBodies();
    note(ids, positions, rotations, toBinary(v1.ChangesSchema, world.changes()));
  };
  const verbs: Record<string, (rest: string) => void | Promise<void>> = {
    async create(rest) {
      const [ticks, path] = takeWord(rest);
      world = await LocalWorld.create(await parseScene(await readText(path)), {
        historyTicks: Number(ticks),
      });
    },
    async load(path) {
      world = await LocalWorld.load(await read(path));
    },
    async reload() {
      world = await LocalWorld.load(world.save({ history: true }));
    },
    async apply(json) {
      const batch = await parseJson(v1.BatchSchema, json);
      try {
        note(toBinary(v1.BatchResultSchema, world.apply(batch)));
      } catch (error) {
        if (!(error instanceof TautError)) throw error;
        note(new TextEncoder().encode(error.message));
      }
    },
    async rewind(json) {
      world.rewind(await parseJson(v1.RewindSchema, json));
    },
    step(ticks) {
      for (let left = Number(ticks); left > 0; left--) {
        world.step();
        noteChanges();
      }
    },
    flush() {
      world.flush();
      noteChanges();
    },
    async read(rest) {
      const [name, json] = takeWord(rest);
      const method = (name[0].toLowerCase() + name.slice(1)) as ReadMethod;
      const { input, output } = v1.WorldService.method[method];
      note(toBinary(output, world.read(method, await parseJson(input, json))));
    },
    check(name) {
      const save = fold(FNV_BASIS, world.save({ history: true }));
      printed += `${name} state ${hex(world.version.hash, 16)} readings ${hex(readings, 8)} save ${hex(save, 8)}\n`;
      readings = FNV_BASIS;
    },
  };
  for (const line of (await readText("tests/portability/local/script.txt")).split("\n")) {
    const [verb, rest] = takeWord(line);
    if (verb !== "" && verb !== "#") await verbs[verb](rest);
  }
  return printed;
}
