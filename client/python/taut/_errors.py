import grpc

from taut.v1 import batch_pb2


class Error(Exception):
    """A refusal, or a failure to reach the server. Its text reads "<field>: <reason>"."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        """The name of a gRPC status code, such as "NOT_FOUND"."""
        self.message = message

    def __str__(self) -> str:
        return self.message


def from_call(failure: grpc.RpcError) -> Error:
    return Error(failure.code().name, failure.details())


def raise_if_set(error: batch_pb2.Error) -> None:
    for code in grpc.StatusCode:
        if error.code != 0 and error.code == code.value[0]:
            raise Error(code.name, error.message)
