const CODES = [
  "OK",
  "CANCELLED",
  "UNKNOWN",
  "INVALID_ARGUMENT",
  "DEADLINE_EXCEEDED",
  "NOT_FOUND",
  "ALREADY_EXISTS",
  "PERMISSION_DENIED",
  "RESOURCE_EXHAUSTED",
  "FAILED_PRECONDITION",
  "ABORTED",
  "OUT_OF_RANGE",
  "UNIMPLEMENTED",
  "INTERNAL",
  "UNAVAILABLE",
  "DATA_LOSS",
  "UNAUTHENTICATED",
] as const;

/** The name of a gRPC status code. */
export type Code = (typeof CODES)[number];

/** A refusal, or a failure to reach the server. Its message reads "<field>: <reason>". */
export class TautError extends Error {
  override readonly name = "TautError";
  readonly code: Code;
  /** The path of the field at fault, such as "bodies[3].mass", or "". */
  readonly field: string;

  constructor(code: Code | number, message: string, field = "") {
    super(message);
    this.code = typeof code === "number" ? (CODES[code] ?? "UNKNOWN") : code;
    this.field = field;
  }
}

export function invalid(field: string, reason: string): TautError {
  return new TautError("INVALID_ARGUMENT", field ? `${field}: ${reason}` : reason, field);
}

/** A misspelt option must not pass for its default. */
export function checkOptions(options: object, names: readonly string[]): void {
  for (const name of Object.keys(options)) {
    if (!names.includes(name))
      throw invalid(name, `is not an option; there are ${names.join(", ")}`);
  }
}
