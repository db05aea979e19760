// WorldService's methods, by their names in camel case.
import type { DescMethod, MessageShape } from "@bufbuild/protobuf";
import type { InputOf } from "./build.js";
import { invalid } from "./errors.js";
import { WorldService } from "./generated/v1.js";

type Methods = (typeof WorldService)["method"];
export type Method = keyof Methods;

export type RequestOf<Name extends Method> = InputOf<Methods[Name]["input"]>;
export type ResponseOf<Name extends Method> = MessageShape<Methods[Name]["output"]>;

export type UnaryMethod = {
  [Name in Method]: Methods[Name]["methodKind"] extends "unary" ? Name : never;
}[Method];

/** Those that only read one world. */
export type ReadMethod = Exclude<
  Extract<UnaryMethod, "query" | "draw" | `get${string}` | `list${string}`>,
  "getServer" | "getUpload" | "getWorld" | "listWorlds"
>;

export function unaryMethod(name: UnaryMethod): DescMethod {
  const method = WorldService.methods.find(({ localName }) => localName === name);
  if (method?.methodKind !== "unary") throw invalid("method", `${name} is not a unary method`);
  return method;
}
