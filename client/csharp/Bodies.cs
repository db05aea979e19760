using System;
using System.Numerics;
using System.Runtime.InteropServices;

namespace Taut;

/// <summary>A point in the world. m.</summary>
[StructLayout(LayoutKind.Sequential)]
public readonly struct Position(double x, double y, double z)
{
    public double X { get; } = x;
    public double Y { get; } = y;
    public double Z { get; } = z;

    public static implicit operator V1.Vec3(Position point) => new() { X = point.X, Y = point.Y, Z = point.Z };

    public static implicit operator Position(V1.Vec3 point) => new(point.X, point.Y, point.Z);
}

/// <summary>
/// The states of some bodies in order of id, as parallel spans. Keep one and fill it every tick: it
/// allocates only to grow.
/// </summary>
public sealed class Bodies
{
    private uint[] _ids = [];
    private byte[] _activities = [];
    private Position[] _positions = [];
    private Quaternion[] _rotations = [];
    private Vector3[] _linearVelocities = [];
    private Vector3[] _angularVelocities = [];

    public int Count { get; private set; }

    public ReadOnlySpan<uint> Ids => _ids.AsSpan(0, Count);

    /// <summary>Of each body's origin.</summary>
    public ReadOnlySpan<Position> Positions => _positions.AsSpan(0, Count);

    public ReadOnlySpan<Quaternion> Rotations => _rotations.AsSpan(0, Count);

    /// <summary>Of each body's centre of mass. m/s.</summary>
    public ReadOnlySpan<Vector3> LinearVelocities => _linearVelocities.AsSpan(0, Count);

    /// <summary>About world axes. rad/s.</summary>
    public ReadOnlySpan<Vector3> AngularVelocities => _angularVelocities.AsSpan(0, Count);

    public V1.Activity ActivityAt(int index) => (V1.Activity)_activities.AsSpan(0, Count)[index];

    /// <summary>A struct, so that filling makes no garbage.</summary>
    internal unsafe interface ISource
    {
        Code Write(Native.BodyArrays* arrays, nuint* count);
    }

    internal void Fill<TSource>(TSource source, Reply reply) where TSource : struct, ISource
    {
        Code code = TryFill(source, out int count);
        if (code == Code.OutOfRange)
        {
            Grow(Math.Max(count, 2 * _ids.Length));
            code = TryFill(source, out count);
        }
        reply.Check(code);
        Count = count;
    }

    private void Grow(int capacity)
    {
        Count = 0;
        _activities = new byte[capacity];
        _positions = new Position[capacity];
        _rotations = new Quaternion[capacity];
        _linearVelocities = new Vector3[capacity];
        _angularVelocities = new Vector3[capacity];
        _ids = new uint[capacity]; // last, since its length is taken for that of all
    }

    private unsafe Code TryFill<TSource>(TSource source, out int count) where TSource : struct, ISource
    {
        fixed (void* ids = _ids, activities = _activities, positions = _positions, rotations = _rotations,
            linear = _linearVelocities, angular = _angularVelocities)
        {
            var arrays = new Native.BodyArrays
            {
                Capacity = (nuint)_ids.Length,
                Ids = ids,
                Activities = activities,
                Positions = positions,
                Rotations = rotations,
                LinearVelocities = linear,
                AngularVelocities = angular,
            };
            nuint found = 0;
            Code code = source.Write(&arrays, &found);
            count = (int)found;
            return code;
        }
    }
}
