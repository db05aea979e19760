#!/usr/bin/env node
// A plug-in for protoc. Beside protoc-gen-es's messages it writes v1.ts, which exports them all, and
// inputs.ts, which has the types of the plain objects that src/build.ts takes for them.
import { ScalarType } from "@bufbuild/protobuf";
import { createEcmaScriptPlugin, getComments, runNodeJs } from "@bufbuild/protoplugin";

const LISTS = {
  "taut.v1.Vec3": "readonly [number, number, number]",
  "taut.v1.Quat": "readonly [number, number, number, number]",
};
const SCALARS = {
  [ScalarType.BOOL]: "boolean",
  [ScalarType.BYTES]: "Uint8Array",
  [ScalarType.STRING]: "string",
};

function itemType(field) {
  if (field.message?.typeName === "google.protobuf.FieldMask") return "readonly string[]";
  if (field.message) return field.message.name;
  if (field.enum) return field.enum.name;
  const is64Bits = ScalarType[field.scalar].endsWith("64");
  return SCALARS[field.scalar] ?? (is64Bits ? "number | bigint" : "number");
}

function fieldType(field) {
  const item = itemType(field);
  if (field.fieldKind !== "list") return item;
  return item === "number" ? "ArrayLike<number>" : `ReadonlyArray<${item}>`;
}

function printComment(file, described) {
  const text = getComments(described).leading;
  if (text) file.print(file.jsDoc(text.trim().replaceAll("\n ", "\n")));
}

function printEnum(file, type) {
  const words = type.values.slice(1).map((value) => ` | "${value.localName.toLowerCase()}"`);
  printComment(file, type);
  file.print(`export type ${type.name} = v1.${type.name}${words.join("")};`);
}

function printMessage(file, type) {
  const list = LISTS[type.typeName];
  printComment(file, type);
  file.print(`export type ${type.name} = v1.${type.name}${list ? ` | ${list}` : ""} | {`);
  file.print("$typeName?: undefined;");
  for (const field of type.fields) {
    printComment(file, field);
    file.print(`${field.localName}?: ${fieldType(field)};`);
  }
  file.print("};");
}

function generateTs(schema) {
  const all = schema.generateFile("v1.ts");
  const inputs = schema.generateFile("inputs.ts");
  inputs.print('import type * as v1 from "./v1.js";');
  for (const file of schema.files) {
    all.print(`export * from "./${file.name}_pb.js";`);
    for (const type of file.enums) printEnum(inputs, type);
    for (const type of file.messages) printMessage(inputs, type);
  }
  inputs.print("/** Each of the above, by the full name of its message. */");
  inputs.print("export interface ByName {");
  for (const type of schema.files.flatMap((file) => file.messages)) {
    inputs.print(`"${type.typeName}": ${type.name};`);
  }
  inputs.print("}");
}

runNodeJs(createEcmaScriptPlugin({ name: "protoc-gen-inputs", version: "1", generateTs }));
