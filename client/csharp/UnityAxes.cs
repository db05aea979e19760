using System;
using System.Numerics;

namespace Taut;

/// <summary>
/// Between Taut's right-handed axes and Unity's left-handed ones. It mirrors X, as Unity's glTF
/// exporters do, so that a level from `taut import` is where the editor shows it. A mirror is its own
/// inverse, so all but positions convert both ways with one function.
/// </summary>
public static class UnityAxes
{
    /// <param name="position">In Taut.</param>
    /// <param name="origin">Where Unity's origin is in Taut, for worlds too large for floats.</param>
    public static Vector3 ToUnity(Position position, Position origin = default) =>
        new((float)(origin.X - position.X), (float)(position.Y - origin.Y), (float)(position.Z - origin.Z));

    public static Position ToTaut(Vector3 position, Position origin = default) =>
        new(origin.X - position.X, origin.Y + position.Y, origin.Z + position.Z);

    /// <summary>For a velocity, an impulse, a force, a direction or a normal.</summary>
    public static Vector3 Linear(Vector3 vector) => new(-vector.X, vector.Y, vector.Z);

    /// <summary>For an angular velocity, a torque, or the axis about which a joint turns.</summary>
    public static Vector3 Angular(Vector3 vector) => new(vector.X, -vector.Y, -vector.Z);

    public static Quaternion Rotation(Quaternion rotation) => new(rotation.X, -rotation.Y, -rotation.Z, rotation.W);

    /// <summary>Writes every pose. MemoryMarshal.Cast makes these spans of Unity's own arrays.</summary>
    public static void ToUnity(Bodies bodies, Span<Vector3> positions, Span<Quaternion> rotations, Position origin = default)
    {
        if (positions.Length < bodies.Count || rotations.Length < bodies.Count)
        {
            throw new ArgumentException($"there is no room for {bodies.Count} poses");
        }
        ReadOnlySpan<Position> points = bodies.Positions;
        ReadOnlySpan<Quaternion> turns = bodies.Rotations;
        for (int i = 0; i < points.Length; i++)
        {
            positions[i] = ToUnity(points[i], origin);
            rotations[i] = Rotation(turns[i]);
        }
    }

    /// <summary>From a Unity mesh's vertices and triangles, wound so that the side it shows collides.</summary>
    public static V1.Mesh ToTaut(ReadOnlySpan<Vector3> vertices, ReadOnlySpan<int> triangles)
    {
        if (triangles.Length % 3 != 0)
        {
            throw new ArgumentException("must have three indices for each triangle", nameof(triangles));
        }
        var mesh = new V1.Mesh();
        foreach (Vector3 vertex in vertices)
        {
            mesh.Coordinates.Add([-vertex.X, vertex.Y, vertex.Z]);
        }
        for (int i = 0; i < triangles.Length; i += 3)
        {
            mesh.Indices.Add([(uint)triangles[i], (uint)triangles[i + 2], (uint)triangles[i + 1]]);
        }
        return mesh;
    }
}
