// Each mistake is refused when it runs, and where it is marked, by the type checker too.
import assert from "node:assert/strict";
import { test } from "node:test";
import { build, type input, parseJson, v1 } from "taut-physics";
import { refusal } from "./support.js";

function refuses(body: input.Body, field: string, message?: RegExp): void {
  assert.throws(
    () => build(v1.SceneSchema, { bodies: [body] }),
    refusal("INVALID_ARGUMENT", `bodies[0]${field}`, message),
  );
}

test("plain objects give the message that a scene file's forms do", async () => {
  class Vector {
    #y = 2;
    isVector = true;
    x = 1;
    z = -0;
    get y() {
      return this.#y;
    }
  }
  const built = build(v1.BatchSchema, {
    tick: 5,
    commands: [
      { createBody: { position: new Vector(), motion: v1.Motion.KINEMATIC, tag: 2n ** 64n - 1n } },
      { createShape: { mesh: { coordinates: new Float32Array([0.5, 1, 2]) } } },
      {
        updateBody: {
          body: { presence: "query_only", mass: undefined },
          updateMask: ["linearDamping"],
        },
      },
      build(v1.CommandSchema, { teleport: { rotation: [0, 1, 0, 1], position: { y: 3 } } }),
    ],
  });
  const json = `{"tick": 5, "commands": [
    {"create_body": {"position": [1, 2, -0], "motion": "kinematic", "tag": "18446744073709551615"}},
    {"create_shape": {"mesh": {"coordinates": [0.5, 1, 2]}}},
    {"update_body": {"body": {"presence": "query_only"}, "update_mask": {"paths": ["linear_damping"]}}},
    {"teleport": {"rotation": [0, 1, 0, 1], "position": {"y": 3}}}]}`;
  assert.deepEqual(built, await parseJson(v1.BatchSchema, json));
});

test("a misspelt enum is an error, not a default", () => {
  // @ts-expect-error
  refuses({ motion: "statik" }, ".motion", /must be one of .*static.*, but is statik/);
  // @ts-expect-error
  refuses({ motion: v1.Motion.STATIK }, ".motion", /but is undefined/);
  // @ts-expect-error
  refuses({ motion: 9 }, ".motion");
});

test("so is a field that is misspelt, or of the wrong form", () => {
  // @ts-expect-error
  refuses({ masss: 1 }, ".masss", /is not a field of Body/);
  // @ts-expect-error
  refuses({ toString: 1 }, ".toString");
  // @ts-expect-error
  refuses({ position: [1, 2] }, ".position", /must have 3 numbers/);
  // @ts-expect-error
  refuses({ position: { x: 1, why: 2 } }, ".position.why");
  // @ts-expect-error
  refuses({ position: null }, ".position");
  // @ts-expect-error
  refuses({ mass: "heavy" }, ".mass");
  // @ts-expect-error
  refuses(build(v1.ShapeSchema, {}), "", /must be a Body/);
  refuses({ id: 1.5 }, ".id");
  refuses({ id: -1 }, ".id");
  refuses({ tag: 2 ** 60 }, ".tag", /bigint/);
  refuses({ tag: -1n }, ".tag");
  assert.throws(
    () => build(v1.ShapeSchema, { sphere: {}, box: {} }),
    refusal("INVALID_ARGUMENT", "box", /beside sphere/),
  );
});
