using System.Text;
using Google.Protobuf;

namespace Taut;

public static class Json
{
    /// <summary>
    /// Reads a Scene, or any other message that a world takes, in the forms that a scene file takes.
    /// An error names the line.
    /// </summary>
    public static unsafe T Parse<T>(string json) where T : IMessage, new()
    {
        using Reply reply = Reply.Create();
        byte[] utf8 = Encoding.UTF8.GetBytes(json);
        fixed (byte* type = Reply.NameForC(new T().Descriptor.Name), text = utf8)
        {
            reply.Check(Native.taut_parse_json(type, text, (nuint)utf8.Length, reply));
        }
        return reply.Parse<T>();
    }
}
