"""Writes text files as C strings.

embed.py OUTPUT.c PREFIX FILE...        a string for each file: tile.h becomes PREFIXtile
embed.py OUTPUT.c --list NAME FILE...   one array of {file name, text}, which ends with two NULLs
"""

import sys
from pathlib import Path


def literal(path: Path) -> str:
    lines = path.read_bytes().splitlines(keepends=True)
    return "".join('\n  "' + "".join(f"\\{byte:03o}" for byte in line) + '"' for line in [*lines, b""])


def as_strings(prefix: str, *files: str) -> str:
    return "".join(f"const char {prefix}{path.stem}[] ={literal(path)};\n" for path in map(Path, files))


def as_list(name: str, *files: str) -> str:
    rows = "".join(f'{{"{path.name}",{literal(path)}}},\n' for path in map(Path, files))
    return f"const char* const {name}[][2] = {{\n{rows}{{0, 0}}}};\n"


def main(output: str, first: str, *rest: str) -> None:
    Path(output).write_text(as_list(*rest) if first == "--list" else as_strings(first, *rest))


if __name__ == "__main__":
    main(*sys.argv[1:])
