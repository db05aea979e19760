import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { parseScene } from "../engine.js";
import { TautError } from "../errors.js";
import type { Scene } from "../generated/v1.js";

/** JSON begins with ASCII, so in UTF-16 one of its first two bytes is 0, if they are not a mark. */
function encodingOf(bytes: Buffer): string {
  if (bytes[0] === 0xfe || bytes[0] === 0) return "utf-16be";
  if (bytes[0] === 0xff || bytes[1] === 0) return "utf-16le";
  return isUtf8(bytes) ? "utf-8" : "windows-1252";
}

/** Reads a scene file, in any of its forms. An error names the file and the line. */
export async function loadScene(path: string | URL): Promise<Scene> {
  const bytes = await readFile(path);
  return parseScene(new TextDecoder(encodingOf(bytes)).decode(bytes)).catch((error: unknown) => {
    if (!(error instanceof TautError)) throw error;
    throw new TautError(error.code, `${path}: ${error.message}`, error.field);
  });
}
