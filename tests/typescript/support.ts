// scripts/check-ports copies this folder beside an installed package, and sets CHECKOUT.
import assert from "node:assert/strict";
import { join } from "node:path";
import { type Code, type input, TautError } from "taut-physics";

export const inCheckout = (path: string): string => join(process.env.CHECKOUT as string, path);

/** A floor, a crate that falls on it, and a ball that swings from a hinge. */
export const SCENE = {
  shapes: [
    { id: 1, box: { halfExtents: [20, 1, 20] } },
    { id: 2, box: { halfExtents: [0.5, 0.5, 0.5] } },
    { id: 3, sphere: { radius: 0.25 } },
  ],
  bodies: [
    { id: 1, shape: 1, position: [0, -1, 0], motion: "static" },
    { id: 2, shape: 2, position: [0, 1, 0], reportContacts: true },
    { id: 3, shape: 3, position: [6, 3, 0] },
  ],
  constraints: [{ id: 1, bodyB: 3, report: true, hinge: { anchor: [5, 3, 0], axis: [0, 0, 1] } }],
} satisfies input.Scene;

/** A row of balls, a metre apart. */
export function crowd(length: number): input.Scene {
  const bodies = Array.from({ length }, (_, i) => ({ shape: 3, position: { x: i } }));
  return { shapes: SCENE.shapes, bodies };
}

/** For assert.throws and assert.rejects. */
export function refusal(code: Code, field: string, message = /./) {
  return (error: unknown): true => {
    assert.ok(error instanceof TautError, String(error));
    assert.deepEqual([error.code, error.field], [code, field], error.message);
    assert.match(error.message, message);
    return true;
  };
}
