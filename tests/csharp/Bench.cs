using System.Diagnostics;
using System.Numerics;
using Taut.V1;

namespace Taut.Tests;

/// <summary>The cost of a tick that is followed by reading its poses for Unity, beside a bare one.</summary>
internal static class Bench
{
    private const int Rounds = 41, Ticks = 30;

    public static void Run(string path)
    {
        Scene scene = Json.Parse<Scene>(File.ReadAllText(path));
        using LocalWorld bare = LocalWorld.Create(scene), read = LocalWorld.Create(scene);
        var bodies = new Bodies();
        var (positions, rotations) = (new Vector3[scene.Bodies.Count], new Quaternion[scene.Bodies.Count]);
        void StepAndRead()
        {
            read.Step();
            read.ReadChangedBodies(bodies);
            UnityAxes.ToUnity(bodies, positions, rotations);
        }
        var rounds = Enumerable.Range(0, Rounds).Select(_ => (Alone: Time(bare.Step), Both: Time(StepAndRead))).ToArray();
        double tick = Median(rounds.Select(round => round.Alone));
        double ratio = Median(rounds.Select(round => round.Both / round.Alone));
        Console.WriteLine($"C#, {System.IO.Path.GetFileName(path)}: {bodies.Count} poses, bare tick {tick:f3} ms, ratio {ratio:f3}");
    }

    private static double Time(Action tick)
    {
        long start = Stopwatch.GetTimestamp();
        for (int i = 0; i < Ticks; i++)
        {
            tick();
        }
        return Stopwatch.GetElapsedTime(start).TotalMilliseconds / Ticks;
    }

    private static double Median(IEnumerable<double> values) => values.Order().ElementAt(Rounds / 2);
}
