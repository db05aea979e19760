using System;
using System.Runtime.InteropServices;
using Google.Protobuf;
using Taut.V1;

namespace Taut;

/// <summary>Where a predictor is, and how it has fared.</summary>
[StructLayout(LayoutKind.Sequential)]
public readonly struct PredictorStatus
{
    /// <summary>The predicted present: the stamp of the next input.</summary>
    public ulong Tick { get; }

    /// <summary>As of the latest packet.</summary>
    public ulong ServerTick { get; }

    public ulong ConfirmedTick { get; }
    public ulong ConfirmedHash { get; }

    /// <summary>How often it has fallen out of step.</summary>
    public ulong Desyncs { get; }

    /// <summary>The whole states that it has taken, with the first.</summary>
    public ulong Restarts { get; }

    private byte ReadyByte { get; }
    private byte InStepByte { get; }

    /// <summary>It has had its first state.</summary>
    public bool Ready => ReadyByte != 0;

    /// <summary>At ConfirmedTick it had the server's hash.</summary>
    public bool InStep => InStepByte != 0;
}

/// <summary>
/// Predicts a player's surroundings, with the server's bits. docs/netcode.md is the guide. A call that
/// is refused throws a TautException. Calls from several threads take turns.
/// </summary>
public sealed unsafe class Predictor : IDisposable
{
    private readonly Native.PredictorHandle _predictor;
    private readonly Reply _reply = Reply.Create(); // also the lock
    private byte[] _request = [];

    /// <param name="smoothingSeconds">In about this time a body is drawn back to where a correction put it.</param>
    /// <param name="snapDistance">A body that a correction moves farther is drawn there at once. m.</param>
    /// <param name="threads">The most that it uses: 1 is the caller's alone, and 0 is every core.</param>
    public Predictor(float smoothingSeconds = 0.1f, float snapDistance = 2, uint threads = 1) =>
        _reply.Check(Native.taut_predictor_create(smoothingSeconds, snapDistance, threads, out _predictor, _reply));

    public PredictorStatus Status
    {
        get
        {
            lock (_reply)
            {
                PredictorStatus status;
                _reply.Check(Native.taut_predictor_status(_predictor, &status, _reply));
                return status;
            }
        }
    }

    /// <summary>Takes the shapes of a scene, so that the server need not send them after Join.</summary>
    public void Preload(Scene scene)
    {
        byte[] bytes = scene.ToByteArray();
        lock (_reply)
        {
            fixed (byte* data = bytes)
            {
                _reply.Check(Native.taut_predictor_preload(_predictor, data, (nuint)bytes.Length, _reply));
            }
        }
    }

    /// <summary>The first feedback of a connection.</summary>
    public byte[] Join()
    {
        lock (_reply)
        {
            _reply.Check(Native.taut_predictor_join(_predictor, _reply));
            return _reply.ToArray();
        }
    }

    /// <summary>Takes one of PlayerUpdate.Packets, in any order and any number of times.</summary>
    public void Receive(ReadOnlySpan<byte> packet)
    {
        lock (_reply)
        {
            fixed (byte* data = packet)
            {
                _reply.Check(Native.taut_predictor_receive(_predictor, data, (nuint)packet.Length, _reply));
            }
        }
    }

    /// <summary>For Player.Feedback. Null unless something has gone wrong.</summary>
    public byte[]? TakeFeedback()
    {
        lock (_reply)
        {
            _reply.Check(Native.taut_predictor_feedback(_predictor, _reply));
            return _reply.Bytes.IsEmpty ? null : _reply.ToArray();
        }
    }

    /// <summary>Runs the player's commands and one tick. Gives the tick to stamp them with for the server.</summary>
    public ulong Step(Batch? input = null)
    {
        lock (_reply)
        {
            nuint size = input == null ? 0 : Native.Encode(input, ref _request);
            fixed (byte* data = _request)
            {
                ulong tick;
                _reply.Check(Native.taut_predictor_step(_predictor, data, size, &tick, _reply));
                return tick;
            }
        }
    }

    /// <summary>As they should be drawn: with corrections spread out, and this far through the latest tick.</summary>
    public void ReadSmoothedBodies(Bodies into, float fraction = 1)
    {
        lock (_reply)
        {
            into.Fill(new Source(this, smoothed: true, fraction), _reply);
        }
    }

    /// <summary>The prediction itself.</summary>
    public void ReadBodies(Bodies into)
    {
        lock (_reply)
        {
            into.Fill(new Source(this, smoothed: false, 1), _reply);
        }
    }

    /// <summary>A copy of the prediction, for queries and other reads.</summary>
    public LocalWorld Snapshot()
    {
        lock (_reply)
        {
            Reply reply = Reply.Create();
            return new LocalWorld(Native.taut_predictor_snapshot(_predictor, out var world, reply), world, reply);
        }
    }

    /// <summary>For tests: runs the commands on the confirmed state, as a fault in this machine might.</summary>
    public void InjectDesync(Batch batch)
    {
        lock (_reply)
        {
            nuint size = Native.Encode(batch, ref _request);
            fixed (byte* data = _request)
            {
                _reply.Check(Native.taut_predictor_inject_desync(_predictor, data, size, _reply));
            }
        }
    }

    /// <summary>Frees its memory now, which the garbage collector would do late.</summary>
    public void Dispose()
    {
        lock (_reply)
        {
            _predictor.Dispose();
            _reply.Dispose();
        }
    }

    private readonly struct Source(Predictor owner, bool smoothed, float fraction) : Bodies.ISource
    {
        public Code Write(Native.BodyArrays* arrays, nuint* count) => Native.taut_predictor_bodies(
            owner._predictor, smoothed ? (byte)1 : (byte)0, fraction, arrays, count, owner._reply);
    }
}
