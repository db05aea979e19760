using System;
using System.Runtime.InteropServices;
using Google.Protobuf;

namespace Taut;

/// <summary>The functions of taut/taut.h. C's bool is a byte here, and its text a pointer.</summary>
internal static unsafe class Native
{
    private const string Library = "taut";

    internal sealed class WorldHandle() : SafeHandle(IntPtr.Zero, ownsHandle: true)
    {
        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            taut_world_destroy(handle);
            return true;
        }
    }

    internal sealed class PredictorHandle() : SafeHandle(IntPtr.Zero, ownsHandle: true)
    {
        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            taut_predictor_destroy(handle);
            return true;
        }
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct BodyArrays
    {
        public nuint Capacity;
        public void* Ids, Activities, Positions, Rotations, LinearVelocities, AngularVelocities;
    }

    /// <summary>Writes it to the start of the buffer, which grows to fit, and gives its size.</summary>
    internal static nuint Encode(IMessage message, ref byte[] buffer)
    {
        int size = message.CalculateSize();
        if (size > buffer.Length)
        {
            buffer = new byte[Math.Max(size, 2 * buffer.Length)];
        }
        message.WriteTo(buffer.AsSpan(0, size));
        return (nuint)size;
    }

    [DllImport(Library)]
    internal static extern uint taut_simulation_version();

    [DllImport(Library)]
    internal static extern Reply taut_reply_create();

    [DllImport(Library)]
    internal static extern void taut_reply_destroy(IntPtr reply);

    [DllImport(Library)]
    internal static extern byte* taut_reply_data(Reply reply);

    [DllImport(Library)]
    internal static extern nuint taut_reply_size(Reply reply);

    [DllImport(Library)]
    internal static extern IntPtr taut_reply_error(Reply reply);

    [DllImport(Library)]
    internal static extern IntPtr taut_reply_field(Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_parse_json(byte* type, byte* json, nuint size, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_world_create(
        byte* scene, nuint size, uint historyTicks, uint threads, out WorldHandle world, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_world_load(
        byte* save, nuint size, uint threads, out WorldHandle world, Reply reply);

    [DllImport(Library)]
    internal static extern void taut_world_destroy(IntPtr world);

    [DllImport(Library)]
    internal static extern Code taut_world_save(WorldHandle world, byte withHistory, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_world_apply(WorldHandle world, byte* batch, nuint size, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_world_rewind(WorldHandle world, byte* rewind, nuint size, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_world_step(WorldHandle world, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_world_flush(WorldHandle world, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_world_changes(WorldHandle world, byte withBodies, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_world_bodies(
        WorldHandle world, byte all, BodyArrays* arrays, nuint* count, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_world_version(WorldHandle world, WorldVersion* version, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_world_read(
        WorldHandle world, byte* method, byte* request, nuint size, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_world_update_player(WorldHandle world, byte* player, nuint size, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_predictor_create(
        float smoothingSeconds, float snapDistance, uint threads, out PredictorHandle predictor, Reply reply);

    [DllImport(Library)]
    internal static extern void taut_predictor_destroy(IntPtr predictor);

    [DllImport(Library)]
    internal static extern Code taut_predictor_preload(PredictorHandle predictor, byte* scene, nuint size, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_predictor_join(PredictorHandle predictor, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_predictor_receive(PredictorHandle predictor, byte* packet, nuint size, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_predictor_feedback(PredictorHandle predictor, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_predictor_step(
        PredictorHandle predictor, byte* batch, nuint size, ulong* tick, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_predictor_bodies(
        PredictorHandle predictor, byte smoothed, float fraction, BodyArrays* arrays, nuint* count, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_predictor_snapshot(PredictorHandle predictor, out WorldHandle world, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_predictor_status(PredictorHandle predictor, PredictorStatus* status, Reply reply);

    [DllImport(Library)]
    internal static extern Code taut_predictor_inject_desync(
        PredictorHandle predictor, byte* batch, nuint size, Reply reply);
}
