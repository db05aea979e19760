using System.Runtime.CompilerServices;

namespace Taut.Tests;

/// <summary>The SDK has no test framework of its own. These throw on failure.</summary>
internal static class Expect
{
    public static void That(bool holds, [CallerArgumentExpression(nameof(holds))] string text = "")
    {
        if (!holds)
        {
            throw new InvalidOperationException($"expected {text}");
        }
    }

    public static void Equal<T>(T actual, T expected) =>
        That(EqualityComparer<T>.Default.Equals(actual, expected), $"{expected}, not {actual}");

    public static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T thrown)
        {
            return thrown;
        }
        throw new InvalidOperationException($"expected a {typeof(T).Name}");
    }
}
