using Google.Protobuf;
using Taut.V1;

namespace Taut.Tests;

/// <summary>Each public method is a test.</summary>
internal static class PredictorTests
{
    public static void APredictorForeseesItsHostAndHeals()
    {
        var scene = Json.Parse<Scene>(WorldTests.Crates);
        var kick = Json.Parse<Batch>("""{"source": "me", "commands": [{"apply_impulse": {"id": 3, "impulse": [0, 300, 0]}}]}""");
        using var host = LocalWorld.Create(scene, historyTicks: 30);
        using var predictor = new Predictor();
        predictor.Preload(scene);
        var player = new V1.Player { Source = "me", Interest = new() { Bodies = { 3 } } };
        player.Feedback.Add(ByteString.CopyFrom(predictor.Join()));
        Run(20, host, player, predictor);

        kick.Tick = predictor.Step(kick);
        Bodies foreseen = new(), real = new();
        for (int i = 0; i < 9; i++)
        {
            predictor.Step();
        }
        predictor.ReadSmoothedBodies(foreseen);
        Run(5, host, player, predictor);
        host.Apply(kick);
        Run(5, host, player, predictor);
        host.ReadAllBodies(real);
        Expect.That(foreseen.Ids is [1, 3] && foreseen.Positions[1].Y > 0.5);
        Expect.Equal(foreseen.Positions[1], real.Positions[2]);
        predictor.ReadBodies(foreseen);
        using LocalWorld snapshot = predictor.Snapshot();
        snapshot.ReadAllBodies(real);
        Expect.Equal(foreseen.Positions[1], real.Positions[1]);

        predictor.InjectDesync(kick);
        Run(10, host, player, predictor);
        Expect.That(predictor.Status is { Ready: true, InStep: true, Tick: 40, ConfirmedTick: 28, Desyncs: 1, Restarts: 1 });
        Expect.Equal(predictor.Status.ConfirmedHash, host.UpdatePlayer(player).ConfirmedHash);
        Expect.Equal(Expect.Throws<TautException>(() => predictor.Receive(new byte[20])).Field, "packet");
    }

    private static void Run(int ticks, LocalWorld host, V1.Player player, Predictor predictor)
    {
        for (int i = 0; i < ticks; i++)
        {
            host.Step();
            PlayerUpdate update = host.UpdatePlayer(player);
            player.Cursor = update.Cursor;
            player.Feedback.Clear();
            foreach (ByteString packet in update.Packets)
            {
                predictor.Receive(packet.Span);
            }
            if (predictor.TakeFeedback() is { } feedback)
            {
                player.Feedback.Add(ByteString.CopyFrom(feedback));
            }
        }
    }
}
