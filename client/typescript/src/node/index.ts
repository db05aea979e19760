// What needs Node.js: the client of a server, and files.
export { Client, type WorldOptions } from "./client.js";
export type { ClientOptions } from "./connection.js";
export type { Mirror, MirrorOptions } from "./mirror.js";
export { PrivateServer } from "./private_server.js";
export type { RemoteWorld } from "./remote_world.js";
export { loadScene } from "./scene_file.js";
export type { StepStream } from "./step_stream.js";
