// What runs in a browser as well as in Node.js. docs/typescript.md shows it in use.
export type { Bodies } from "./bodies.js";
export { build, type InputOf } from "./build.js";
export { loadEngine, parseJson, parseScene } from "./engine.js";
export { type Code, TautError } from "./errors.js";
export type * as input from "./generated/inputs.js";
export * as v1 from "./generated/v1.js";
export { LocalWorld, type LocalWorldOptions, type Version } from "./local_world.js";
export type { ReadMethod, RequestOf, ResponseOf, UnaryMethod } from "./methods.js";
export { Predictor, type PredictorOptions, type PredictorStatus } from "./predictor.js";
export { type BodyCopy, WorldCopy } from "./world_copy.js";
