using System;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.InteropServices;
using Google.Protobuf;
using Taut.V1;

namespace Taut;

/// <summary>As in V1.Version.</summary>
[StructLayout(LayoutKind.Sequential)]
public readonly struct WorldVersion
{
    public ulong Tick { get; }
    public ulong Revision { get; }
    public ulong Hash { get; }
}

/// <summary>
/// A world in this process. Given the same batches and ticks as a server's world, it has the same
/// bits. A call that is refused throws a TautException. Calls from several threads take turns.
/// </summary>
public sealed unsafe class LocalWorld : IDisposable
{
    private readonly Native.WorldHandle _world;
    private readonly Reply _reply; // also the lock
    private byte[] _request = [];

    internal LocalWorld(Code code, Native.WorldHandle world, Reply reply)
    {
        _world = world;
        _reply = reply;
        reply.Check(code);
    }

    /// <summary>A server with the same value gives the same bits.</summary>
    public static uint SimulationVersion => Native.taut_simulation_version();

    public WorldVersion Version
    {
        get
        {
            lock (_reply)
            {
                WorldVersion version;
                _reply.Check(Native.taut_world_version(_world, &version, _reply));
                return version;
            }
        }
    }

    /// <param name="scene">What it starts with.</param>
    /// <param name="historyTicks">How many past ticks to keep, from 0 to 1,024.</param>
    /// <param name="threads">The most that it uses: 1 is the caller's alone, and 0 is every core.</param>
    public static LocalWorld Create(Scene scene, uint historyTicks = 0, uint threads = 1)
    {
        byte[] bytes = scene.ToByteArray();
        Reply reply = Reply.Create();
        fixed (byte* data = bytes)
        {
            Code code = Native.taut_world_create(data, (nuint)bytes.Length, historyTicks, threads, out var world, reply);
            return new LocalWorld(code, world, reply);
        }
    }

    /// <summary>From a server's save, or one of its own.</summary>
    public static LocalWorld Load(ReadOnlySpan<byte> save, uint threads = 1)
    {
        Reply reply = Reply.Create();
        fixed (byte* data = save)
        {
            Code code = Native.taut_world_load(data, (nuint)save.Length, threads, out var world, reply);
            return new LocalWorld(code, world, reply);
        }
    }

    /// <summary>Applies all of the batch or none, or takes a stamped one for its tick.</summary>
    public void Apply(Batch batch)
    {
        lock (_reply)
        {
            nuint size = Native.Encode(batch, ref _request);
            fixed (byte* data = _request)
            {
                _reply.Check(Native.taut_world_apply(_world, data, size, _reply));
            }
        }
    }

    /// <summary>The same, for a caller that wants the ids that it created.</summary>
    public void Apply(Batch batch, out BatchResult result)
    {
        lock (_reply)
        {
            Apply(batch);
            result = _reply.Parse<BatchResult>();
        }
    }

    public void Rewind(Rewind rewind)
    {
        lock (_reply)
        {
            nuint size = Native.Encode(rewind, ref _request);
            fixed (byte* data = _request)
            {
                _reply.Check(Native.taut_world_rewind(_world, data, size, _reply));
            }
        }
    }

    /// <summary>Runs one tick. Its changes, and those of the edits before it, replace the earlier ones.</summary>
    public void Step()
    {
        lock (_reply)
        {
            _reply.Check(Native.taut_world_step(_world, _reply));
        }
    }

    /// <summary>The same without a tick. It also makes the correction for late batches.</summary>
    public void Flush()
    {
        lock (_reply)
        {
            _reply.Check(Native.taut_world_flush(_world, _reply));
        }
    }

    /// <summary>
    /// Of the latest step or flush: events, removals and so on. If there are none it is false, and
    /// allocates nothing. ReadChangedBodies is quicker for bodies.
    /// </summary>
    public bool TryGetChanges([NotNullWhen(true)] out Changes? changes, bool withBodies = false)
    {
        lock (_reply)
        {
            _reply.Check(Native.taut_world_changes(_world, withBodies ? (byte)1 : (byte)0, _reply));
            changes = _reply.Bytes.IsEmpty ? null : _reply.Parse<Changes>();
            return changes != null;
        }
    }

    /// <summary>Those that the latest step or flush reported.</summary>
    public void ReadChangedBodies(Bodies into)
    {
        lock (_reply)
        {
            into.Fill(new Source(this, all: false), _reply);
        }
    }

    public void ReadAllBodies(Bodies into)
    {
        lock (_reply)
        {
            into.Fill(new Source(this, all: true), _reply);
        }
    }

    public QueryResponse Query(QueryRequest request) => Read<QueryResponse>(request);

    public DrawResponse Draw(DrawRequest request) => Read<DrawResponse>(request);

    /// <summary>Answers a request that only reads a world, such as a GetBodyRequest.</summary>
    public TResponse Read<TResponse>(IMessage request) where TResponse : IMessage, new()
    {
        string method = request.Descriptor.Name.Replace("Request", "", StringComparison.Ordinal);
        if (typeof(TResponse).Name != method + "Response")
        {
            throw new ArgumentException($"a {typeof(TResponse).Name} does not answer it", nameof(request));
        }
        lock (_reply)
        {
            nuint size = Native.Encode(request, ref _request);
            fixed (byte* name = Reply.NameForC(method), data = _request)
            {
                _reply.Check(Native.taut_world_read(_world, name, data, size, _reply));
            }
            return _reply.Parse<TResponse>();
        }
    }

    /// <summary>As one of a Step's players, for a game whose host is a player.</summary>
    public PlayerUpdate UpdatePlayer(Player player)
    {
        lock (_reply)
        {
            nuint size = Native.Encode(player, ref _request);
            fixed (byte* data = _request)
            {
                _reply.Check(Native.taut_world_update_player(_world, data, size, _reply));
            }
            return _reply.Parse<PlayerUpdate>();
        }
    }

    public byte[] Save(bool withHistory = false)
    {
        lock (_reply)
        {
            _reply.Check(Native.taut_world_save(_world, withHistory ? (byte)1 : (byte)0, _reply));
            return _reply.ToArray();
        }
    }

    /// <summary>Frees its memory now, which the garbage collector would do late.</summary>
    public void Dispose()
    {
        lock (_reply)
        {
            _world.Dispose();
            _reply.Dispose();
        }
    }

    private readonly struct Source(LocalWorld owner, bool all) : Bodies.ISource
    {
        public Code Write(Native.BodyArrays* arrays, nuint* count) =>
            Native.taut_world_bodies(owner._world, all ? (byte)1 : (byte)0, arrays, count, owner._reply);
    }
}
