"""Prints docs/reference.md, from the comments in the .proto files. It needs python3-protobuf."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    ServiceDescriptorProto,
)

Place = tuple[int, ...]

ROOT = Path(__file__).resolve().parents[1] / "proto"
PACKAGE = ".taut.v1."
PREFACE = """\
# API reference

Every call and message of `taut.v1`. [api.md](api.md) says how they fit together.
`scripts/reference.py` writes this page from the comments in [proto/taut/v1](../proto/taut/v1).
"""


def read_files() -> list[FileDescriptorProto]:
    """The service's file comes first."""
    paths = sorted(ROOT.glob("taut/v1/*.proto"))
    command = ["protoc", f"-I{ROOT}", "--include_source_info", "-o/dev/stdout", *map(str, paths)]
    files = FileDescriptorSet.FromString(subprocess.check_output(command)).file
    return sorted(files, key=lambda file: (not file.service, file.name))


def escape(comment: str) -> str:
    """Outside backticks, no character of a comment is Markdown."""
    parts = re.split(r"(`[^`]*`)", " ".join(comment.split()))
    return "".join(p if p.startswith("`") else re.sub(r"([*<|\[])", r"\\\1", p) for p in parts)


def paragraphs(comment: str) -> str:
    return "\n\n".join(escape(paragraph) for paragraph in comment.split("\n\n"))


def link(type_name: str) -> str:
    name = type_name.removeprefix(PACKAGE)
    return f"[{name}](#{name.lower()})" if type_name.startswith(PACKAGE) else type_name.lstrip(".")


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def table(*headings: str) -> str:
    return f"{row(*headings)}\n|{'---|' * len(headings)}"


class Chapter:
    """One file. A comment's place is the numbers of the descriptor's fields that lead to it."""

    def __init__(self, file: FileDescriptorProto) -> None:
        self.file = file
        self.locations = {tuple(each.path): each for each in file.source_code_info.location}

    def lines(self) -> Iterator[str]:
        yield f"\n## {Path(self.file.name).name}"
        for location in self.locations.values():
            yield from (f"\n{paragraphs(note)}" for note in location.leading_detached_comments)
        for i, service in enumerate(self.file.service):
            yield from self.service(service, (FileDescriptorProto.SERVICE_FIELD_NUMBER, i))
        for i, message in enumerate(self.file.message_type):
            yield from self.message(message, (FileDescriptorProto.MESSAGE_TYPE_FIELD_NUMBER, i))
        for i, enum in enumerate(self.file.enum_type):
            yield from self.enum(enum, (FileDescriptorProto.ENUM_TYPE_FIELD_NUMBER, i))

    def comment(self, *place: int) -> str:
        return escape(self.locations[place].leading_comments)

    def heading(self, name: str, place: Place) -> str:
        return f"\n### {name}\n\n{paragraphs(self.locations[place].leading_comments)}"

    def service(self, service: ServiceDescriptorProto, place: Place) -> Iterator[str]:
        yield self.heading(service.name, place)
        yield "\n" + table("Call", "Request", "Reply", "Meaning")
        for i, method in enumerate(service.method):
            request = "stream " * method.client_streaming + link(method.input_type)
            reply = "stream " * method.server_streaming + link(method.output_type)
            meaning = self.comment(*place, ServiceDescriptorProto.METHOD_FIELD_NUMBER, i)
            yield row(f"`{method.name}`", request, reply, meaning)

    def message(self, message: DescriptorProto, place: Place) -> Iterator[str]:
        yield self.heading(message.name, place)
        if message.field:
            yield "\n" + table("Field", "Type", "Meaning")
        previous = None
        for i, field in enumerate(message.field):
            is_choice = field.HasField("oneof_index") and not field.proto3_optional
            choice = field.oneof_index if is_choice else None
            if choice is not None and choice != previous:
                meaning = self.comment(*place, DescriptorProto.ONEOF_DECL_FIELD_NUMBER, choice)
                yield row(message.oneof_decl[choice].name, "one of", meaning)
            previous = choice
            scalar = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
            is_list = field.label == FieldDescriptorProto.LABEL_REPEATED
            label = "repeated " * is_list + "optional " * field.proto3_optional
            meaning = self.comment(*place, DescriptorProto.FIELD_FIELD_NUMBER, i)
            name = "· " * is_choice + f"`{field.name}`"
            yield row(name, label + (link(field.type_name) or scalar), meaning)

    def enum(self, enum: EnumDescriptorProto, place: Place) -> Iterator[str]:
        yield self.heading(enum.name, place)
        yield "\n" + table("Value", "Number", "Meaning")
        for i, value in enumerate(enum.value):
            meaning = self.comment(*place, EnumDescriptorProto.VALUE_FIELD_NUMBER, i)
            yield row(f"`{value.name}`", value.number, meaning)


def main() -> None:
    files = read_files()
    names = [Path(file.name).stem for file in files]
    print(PREFACE)
    print(" · ".join(f"[{name}](#{name}proto)" for name in names))
    for file in files:
        print(*Chapter(file).lines(), sep="\n")


if __name__ == "__main__":
    main()
