using System.Numerics;
using System.Runtime.InteropServices;
using Taut.V1;

namespace Taut.Tests;

/// <summary>Each public method is a test.</summary>
internal static class WorldTests
{
    internal const string Crates = """
        {"settings": {"allow_sleep": false},
         "shapes": [{"id": 1, "box": {"half_extents": [20, 1, 20]}}, {"id": 2, "box": {"half_extents": [0.1, 0.2, 0.4]}}],
         "bodies": [{"id": 1, "shape": 1, "position": [0, -1, 0], "motion": "static"},
                    {"id": 2, "shape": 2, "position": [1, 2, 3], "angular_velocity": [1, 2, 3]},
                    {"id": 3, "shape": 2, "position": [5, 0.2, 0]}]}
        """;

    public static void HasThePinnedHashes() =>
        Expect.Equal(new Player().Play(), File.ReadAllText("tests/portability/local/hashes.txt"));

    public static void SpansAreThoseOfTheMessage()
    {
        using var world = LocalWorld.Create(Json.Parse<Scene>(Crates));
        var bodies = new Bodies();
        world.ReadAllBodies(bodies);
        Expect.That(bodies.Ids is [1, 2, 3] && bodies.ActivityAt(0) == Activity.Asleep);

        world.Step();
        world.ReadChangedBodies(bodies);
        Expect.That(world.TryGetChanges(out Changes? changes, withBodies: true) && bodies.Ids is [2, 3]);
        BodyStates states = changes!.Bodies;
        Expect.That(MemoryMarshal.Cast<Position, double>(bodies.Positions).SequenceEqual([.. states.Positions]));
        Expect.That(MemoryMarshal.Cast<Quaternion, float>(bodies.Rotations).SequenceEqual([.. states.Rotations]));
        Expect.That(MemoryMarshal.Cast<Vector3, float>(bodies.LinearVelocities).SequenceEqual([.. states.LinearVelocities]));
        Expect.That(MemoryMarshal.Cast<Vector3, float>(bodies.AngularVelocities).SequenceEqual([.. states.AngularVelocities]));
    }

    public static void ASteadyTickMakesNoGarbage()
    {
        using var world = LocalWorld.Create(Json.Parse<Scene>(Crates), historyTicks: 8);
        var input = Json.Parse<Batch>("""{"source": "me", "commands": [{"apply_force": {"id": 3, "force": [1, 0, 0]}}]}""");
        var bodies = new Bodies();
        var (positions, rotations) = (new Vector3[3], new Quaternion[3]);
        long Garbage(int ticks)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int tick = 0; tick < ticks; tick++)
            {
                input.Tick = world.Version.Tick;
                input.Commands[0].ApplyForce.Force.X = tick + 1;
                world.Apply(input);
                world.Step();
                world.ReadChangedBodies(bodies);
                UnityAxes.ToUnity(bodies, positions, rotations);
                Expect.That(!world.TryGetChanges(out _) && bodies.Count == 2);
            }
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }
        Expect.That(Garbage(200) > 0); // its buffers grow once
        Expect.Equal(Garbage(200), 0);
    }

    public static void RefusalsNameTheFieldAndChangeNothing()
    {
        using var world = LocalWorld.Create(Json.Parse<Scene>(Crates));
        ulong hash = world.Version.Hash;
        var batch = Json.Parse<Batch>("""{"commands": [{"delete_body": {"id": 2}}, {"delete_body": {"id": 9}}]}""");
        var refusal = Expect.Throws<TautException>(() => world.Apply(batch));
        Expect.Equal((refusal.Code, refusal.Field), (Code.NotFound, "batches[0].commands[1].delete_body.id"));
        Expect.Equal(world.Version.Hash, hash);

        var unknown = new Scene { Bodies = { new Body { Motion = (Motion)9 } } };
        Expect.Equal(Expect.Throws<TautException>(() => LocalWorld.Create(unknown)).Field, "bodies[0].motion");
        Expect.Throws<TautException>(() => LocalWorld.Load(world.Save().AsSpan(0, 100)));
        Expect.Throws<ArgumentException>(() => world.Read<GetShapeResponse>(new GetBodyRequest { Id = 1 }));
        Expect.That(Expect.Throws<TautException>(() => Json.Parse<Scene>("{\n\"bodys\": []}")).Message.StartsWith("line 2", StringComparison.Ordinal));
    }

    public static void ThreadsTakeTurnsEvenToDispose()
    {
        var world = LocalWorld.Create(Json.Parse<Scene>(Crates));
        Parallel.For(0, 400, _ => world.Step());
        Expect.Equal(world.Version.Tick, 400UL);

        Task stepping = Task.Run(() => Expect.Throws<ObjectDisposedException>(() =>
        {
            while (true)
            {
                world.Step();
            }
        }));
        world.Dispose();
        stepping.Wait();
        world.Dispose();
    }

    // Physics in a mirror is physics: a body that is converted and then run ends as one that is run and
    // then converted. tests/python/test_engines.py checks that this mirror is that of an imported level.
    public static void UnityAxesMirrorX()
    {
        var position = new Vector3(1, 2, 3);
        Quaternion rotation = Quaternion.Normalize(new(0.1f, 0.5f, -0.3f, 0.8f));
        Vector3 velocity = new(3, 2, 1), spin = new(1, 2, 3);
        var far = new Position(1e5, 0, -2e5);
        Bodies inUnity = Throw(new Position(1, 2, 3), rotation, velocity, spin);
        Bodies inTaut = Throw(UnityAxes.ToTaut(position, far), UnityAxes.Rotation(rotation), UnityAxes.Linear(velocity), UnityAxes.Angular(spin));

        var (positions, rotations) = (new Vector3[1], new Quaternion[1]);
        UnityAxes.ToUnity(inTaut, positions, rotations, far);
        Position expected = inUnity.Positions[0];
        Expect.That(Vector3.Distance(positions[0], new((float)expected.X, (float)expected.Y, (float)expected.Z)) < 1e-4);
        Expect.That((rotations[0] - inUnity.Rotations[0]).Length() < 1e-4);
        Expect.Equal(UnityAxes.ToUnity(new Position(1, 2, 3)), new Vector3(-1, 2, 3));
    }

    public static void AUnityMeshCollidesWhereAndOnTheSideThatItShows()
    {
        // Clockwise from above in Unity, and only where x and z are positive.
        Mesh ramp = UnityAxes.ToTaut([new(0, 0, 0), new(0, 0, 4), new(8, 2, 0)], [0, 1, 2]);
        using var world = LocalWorld.Create(new Scene
        {
            Shapes = { new Shape { Id = 1, Mesh = ramp } },
            Bodies = { new Body { Shape = 1, Motion = Motion.Static } },
        });
        Hit[] Drop(float x, float z)
        {
            var ray = new RayQuery { Origin = UnityAxes.ToTaut(new Vector3(x, 9, z)), Direction = new() { Y = -1 }, MaxDistance = 20 };
            return [.. world.Query(new() { Queries = { new Query { Ray = ray } } }).Answers[0].Hits];
        }
        Expect.That(Drop(4, 1) is [var hit] && Vector3.Distance(UnityAxes.ToUnity(hit.Point), new(4, 1, 1)) < 1e-4);
        Expect.That(Drop(-4, 1) is [] && Drop(4, -1) is []);
    }

    private static Bodies Throw(Position position, Quaternion rotation, Vector3 velocity, Vector3 spin)
    {
        static Vec3 Message(Vector3 v) => new() { X = v.X, Y = v.Y, Z = v.Z };
        Scene scene = Json.Parse<Scene>(Crates);
        scene.Bodies.Clear();
        scene.Bodies.Add(new Body
        {
            Shape = 2,
            Position = position,
            Rotation = new() { X = rotation.X, Y = rotation.Y, Z = rotation.Z, W = rotation.W },
            LinearVelocity = Message(velocity),
            AngularVelocity = Message(spin),
        });
        using var world = LocalWorld.Create(scene);
        for (int tick = 0; tick < 30; tick++)
        {
            world.Step();
        }
        var bodies = new Bodies();
        world.ReadAllBodies(bodies);
        return bodies;
    }
}
