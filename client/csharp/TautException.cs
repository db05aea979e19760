using System;

namespace Taut;

/// <summary>gRPC's status codes, as a server gives them.</summary>
public enum Code
{
    Ok = 0,
    InvalidArgument = 3,
    NotFound = 5,
    AlreadyExists = 6,
    ResourceExhausted = 8,
    FailedPrecondition = 9,
    Aborted = 10,
    OutOfRange = 11,
    Unimplemented = 12,
    Internal = 13,
    DataLoss = 15,
}

/// <summary>A refusal, which changed nothing. Its message reads "field: reason".</summary>
public sealed class TautException(Code code, string message, string field) : Exception(message)
{
    public Code Code { get; } = code;

    /// <summary>The path of the field at fault, such as "bodies[3].mass", or "".</summary>
    public string Field { get; } = field;
}
