using System;
using System.Runtime.InteropServices;
using System.Text;
using Google.Protobuf;

namespace Taut;

/// <summary>A taut_reply, which holds the bytes or the error of the latest call.</summary>
internal sealed class Reply() : SafeHandle(IntPtr.Zero, ownsHandle: true)
{
    public override bool IsInvalid => handle == IntPtr.Zero;

    /// <summary>They last until the next call, and only while this is kept alive.</summary>
    public unsafe ReadOnlySpan<byte> Bytes =>
        new(Native.taut_reply_data(this), checked((int)Native.taut_reply_size(this)));

    public static Reply Create()
    {
        Reply reply = Native.taut_reply_create();
        return reply.IsInvalid ? throw new InsufficientMemoryException() : reply;
    }

    /// <summary>The name of a method or a type, as C takes it.</summary>
    public static byte[] NameForC(string name) => Encoding.UTF8.GetBytes(name + '\0');

    public void Check(Code code)
    {
        if (code != Code.Ok)
        {
            throw new TautException(
                code,
                Marshal.PtrToStringUTF8(Native.taut_reply_error(this)),
                Marshal.PtrToStringUTF8(Native.taut_reply_field(this)));
        }
    }

    public T Parse<T>() where T : IMessage, new()
    {
        var message = new T();
        message.MergeFrom(Bytes);
        GC.KeepAlive(this);
        return message;
    }

    public byte[] ToArray()
    {
        byte[] bytes = Bytes.ToArray();
        GC.KeepAlive(this);
        return bytes;
    }

    protected override bool ReleaseHandle()
    {
        Native.taut_reply_destroy(handle);
        return true;
    }
}
