using System.Globalization;
using System.Runtime.InteropServices;
using System.Text;
using Google.Protobuf;
using Taut.V1;

namespace Taut.Tests;

/// <summary>Plays tests/portability/local/script.txt as play.c does.</summary>
internal sealed class Player
{
    private const uint FnvBasis = 2166136261, FnvPrime = 16777619;
    private readonly Bodies _bodies = new();
    private readonly StringBuilder _printed = new();
    private uint _readings = FnvBasis;

    private LocalWorld World { get; set; } = LocalWorld.Create(new Scene());

    public string Play()
    {
        foreach (string line in File.ReadLines("tests/portability/local/script.txt"))
        {
            (string verb, string rest) = TakeWord(line);
            if (verb is not ("" or "#"))
            {
                Play(verb, rest);
            }
        }
        return _printed.ToString();
    }

    private static (string Word, string Others) TakeWord(string text) =>
        text.Split(' ', 2) is [var word, var rest] ? (word, rest) : (text, "");

    private static uint Fold(uint hash, ReadOnlySpan<byte> bytes)
    {
        foreach (byte next in bytes)
        {
            hash = (hash ^ next) * FnvPrime;
        }
        return hash;
    }

    private void Play(string verb, string rest)
    {
        (string word, string others) = TakeWord(rest);
        switch (verb)
        {
            case "create":
                World = LocalWorld.Create(Json.Parse<Scene>(File.ReadAllText(others)), uint.Parse(word, CultureInfo.InvariantCulture), threads: 2);
                break;
            case "load":
                World = LocalWorld.Load(File.ReadAllBytes(rest));
                break;
            case "reload":
                World = LocalWorld.Load(World.Save(withHistory: true));
                break;
            case "apply":
                Note(Apply(Json.Parse<Batch>(rest)));
                break;
            case "rewind":
                World.Rewind(Json.Parse<Rewind>(rest));
                break;
            case "step":
                for (int left = int.Parse(rest, CultureInfo.InvariantCulture); left > 0; left--)
                {
                    World.Step();
                    NoteChanges();
                }
                break;
            case "flush":
                World.Flush();
                NoteChanges();
                break;
            case "read":
                Note(Read(word, others).ToByteArray());
                break;
            case "check":
                uint save = Fold(FnvBasis, World.Save(withHistory: true));
                _printed.Append(CultureInfo.InvariantCulture, $"{rest} state {World.Version.Hash:x16} readings {_readings:x8} save {save:x8}\n");
                _readings = FnvBasis;
                break;
            default:
                throw new InvalidDataException($"{verb} is not a verb");
        }
    }

    private byte[] Apply(Batch batch)
    {
        try
        {
            World.Apply(batch, out BatchResult result);
            return result.ToByteArray();
        }
        catch (TautException refusal)
        {
            return Encoding.UTF8.GetBytes(refusal.Message);
        }
    }

    private IMessage Read(string method, string json)
    {
        Type[] TypeOf(string kind) => [typeof(Scene).Assembly.GetType($"Taut.V1.{method}{kind}", throwOnError: true)!];
        object? request = typeof(Json).GetMethod(nameof(Json.Parse))!.MakeGenericMethod(TypeOf("Request")).Invoke(null, [json]);
        return (IMessage)typeof(LocalWorld).GetMethod(nameof(LocalWorld.Read))!.MakeGenericMethod(TypeOf("Response")).Invoke(World, [request])!;
    }

    private void Note(ReadOnlySpan<byte> bytes) => _readings = Fold(_readings, bytes);

    private void NoteChanges()
    {
        World.ReadChangedBodies(_bodies);
        Note(MemoryMarshal.AsBytes(_bodies.Ids));
        Note(MemoryMarshal.AsBytes(_bodies.Positions));
        Note(MemoryMarshal.AsBytes(_bodies.Rotations));
        Note(World.TryGetChanges(out Changes? changes) ? changes.ToByteArray() : []);
    }
}
