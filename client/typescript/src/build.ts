// Makes messages of plain objects. Protobuf-ES's own `create` passes over what it does not know.
import {
  type DescEnum,
  type DescField,
  type DescMessage,
  isMessage,
  type MessageShape,
  ScalarType,
  toBinary,
} from "@bufbuild/protobuf";
import { isFieldError, type ReflectMessage, reflect } from "@bufbuild/protobuf/reflect";
import { invalid } from "./errors.js";
import type { ByName } from "./generated/inputs.js";

/** The message itself, or a plain object with its fields. */
export type InputOf<Schema extends DescMessage> = ByName[MessageShape<Schema>["$typeName"] &
  keyof ByName];

const TUPLES = new Set(["taut.v1.Vec3", "taut.v1.Quat"]);
const MAX_DEPTH = 32;

const within = (path: string, name: string): string => (path ? `${path}.${name}` : name);
const snakeCase = (name: string): string =>
  name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);

function buildEnum(type: DescEnum, value: unknown, path: string): number {
  const words = type.values.map(({ localName }) => localName.toLowerCase());
  const found = type.values.find(({ number }, i) => value === number || value === words[i]);
  if (found) return found.number;
  throw invalid(path, `must be one of ${words.slice(1).join(", ")}, but is ${String(value)}`);
}

/** The fields that `value` stands for. */
function entriesOf(type: DescMessage, value: unknown, path: string): [string, unknown][] {
  if (isList(value) && type.typeName === "google.protobuf.FieldMask") {
    return [
      ["paths", Array.from(value, (name) => (typeof name === "string" ? snakeCase(name) : name))],
    ];
  }
  if (isList(value) && TUPLES.has(type.typeName)) {
    const numbers = Array.from(value);
    if (numbers.length !== type.fields.length || numbers.includes(undefined)) {
      throw invalid(path, `must have ${type.fields.length} numbers`);
    }
    return type.fields.map((field, i) => [field.localName, numbers[i]]);
  }
  if (isMessage(value)) throw invalid(path, `must be a ${type.name}, but is a ${value.$typeName}`);
  if (Object.prototype.toString.call(value) !== "[object Object]") {
    throw invalid(path, "must be an object");
  }
  // The vectors of some libraries keep x, y and z in accessors, beside fields of their own.
  if (TUPLES.has(type.typeName) && type.fields.every(({ name }) => name in (value as object))) {
    return type.fields.map(({ name }) => [name, Reflect.get(value as object, name)]);
  }
  return Object.entries(value as object);
}

function buildItem(field: DescField, value: unknown, path: string, depth: number): unknown {
  if (field.message) return buildMessage(field.message, value, path, depth + 1);
  if (field.enum) return buildEnum(field.enum, value, path);
  return value;
}

function setField(
  message: ReflectMessage,
  field: DescField,
  value: unknown,
  path: string,
  depth: number,
): void {
  const rival = field.oneof && message.oneofCase(field.oneof);
  if (rival) throw invalid(path, `cannot be given beside ${rival.localName}`);
  if (field.fieldKind !== "list") {
    // Protobuf-ES would take it, and the lowest bits would be those of some other number.
    const is64Bits = field.scalar !== undefined && ScalarType[field.scalar].endsWith("64");
    if (is64Bits && typeof value === "number" && !Number.isSafeInteger(value)) {
      throw invalid(path, `must be a whole number below 2^53 or a bigint, but is ${value}`);
    }
    message.set(field, buildItem(field, value, path, depth));
    return;
  }
  if (!isList(value)) throw invalid(path, "must be an array");
  const list = message.get(field);
  for (let i = 0; i < value.length; i++)
    list.add(buildItem(field, value[i], `${path}[${i}]`, depth));
}

function buildMessage(
  type: DescMessage,
  input: unknown,
  path: string,
  depth: number,
): ReflectMessage {
  if (isMessage(input, type)) return reflect(type, input);
  if (depth > MAX_DEPTH) throw invalid(path, "is nested too deeply");
  const message = reflect(type);
  for (const [name, value] of entriesOf(type, input, path)) {
    const here = within(path, name);
    const field = Object.hasOwn(type.field, name) ? type.field[name] : undefined;
    if (!field) throw invalid(here, `is not a field of ${type.name}`);
    // A misspelt member of an enum is undefined, so there it is not taken to mean the default.
    if (value === undefined && !field.enum) continue;
    try {
      setField(message, field, value, here, depth);
    } catch (error) {
      throw isFieldError(error) ? invalid(here, error.message) : error;
    }
  }
  return message;
}

/** Makes a message of `schema`, such as v1.BatchSchema. Throws a TautError for a mistake in its form. */
export function build<Schema extends DescMessage>(
  schema: Schema,
  input: InputOf<Schema>,
): MessageShape<Schema> {
  return buildMessage(schema, input, "", 0).message as MessageShape<Schema>;
}

export function encode(schema: DescMessage, input: unknown): Uint8Array {
  return toBinary(schema, buildMessage(schema, input, "", 0).message);
}
