"""The scan for headers finds at least what a preprocessor reads."""

import os
import random

import pytest
from harness import run
from layer.tracing import client


def scan(folder, source, options="", *embedded, status=0):
    command = [client("list_includes"), source, options, *embedded]
    return [os.path.normpath(line) for line in run(*command, cwd=folder, status=status).stdout.splitlines()]


def write(folder, name, text=""):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text.encode())


SPELLINGS = [
    '#include "NAME"\n',
    "#include <NAME>\n",
    '  #\tinclude"NAME" // why\r\n',
    '/* a */ # /* b\n */ include /* c */ "NAME"\n',
    '#inc\\\nlude \\\r\n"NAME"\n',
    '#undef WHICH\n#define WHICH "NAME"\n#include WHICH\n',
    "#define QUOTE(x) #x\n#include QUOTE(NAME)\n",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(tmp_path, spelling):
    write(tmp_path, "é dir/a.h", "\ufeff" + spelling.replace("NAME", "b.h"))
    write(tmp_path, "é dir/b.h", '#include "a.h"')
    found = scan(tmp_path, spelling.replace("NAME", "a.h"), '-DX=1 -I "é dir"')
    assert found == ["é dir/a.h", "é dir/b.h"]


@pytest.mark.parametrize(
    "source, options",
    [
        ("#include <a.h>", "-Io'clock"),
        ("#include <a.h>", "-I absent -I \"o'clock\""),
        ("#include H", "-I o'clock -DH=<a.h>"),
        ("#include H", "-I o'clock -D H=\\\"a.h\\\""),
        ("", "-include o'clock/a.h"),
    ],
)
def test_options(tmp_path, source, options):
    write(tmp_path, "o'clock/a.h")
    assert scan(tmp_path, source, options) == ["o'clock/a.h"]


@pytest.mark.parametrize("options", ["-I'my dir'", "-I 'my dir'", "'-Imy dir'", "-Imy\\ dir"])
def test_folder_with_a_space(tmp_path, options):
    write(tmp_path, "my dir/a.h")
    assert scan(tmp_path, "#include <a.h>", options) == ["my dir/a.h"]


def test_embedded_headers(tmp_path):
    write(tmp_path, "disk.h")
    embedded = ["lib/a.h", '#include "b.h"', "lib/b.h", "#include <disk.h>", "unused.h", ""]
    found = scan(tmp_path, '#include "lib/a.h"', "", *embedded)
    assert found == ["embedded:lib/a.h", "embedded:lib/b.h", "disk.h"]


def test_only_plain_files_within_the_limits_are_read(tmp_path):
    os.mkfifo(tmp_path / "pipe.h")
    write(tmp_path, "a.h")
    assert scan(tmp_path, '#include "pipe.h"\n#include "."\n#include "\n#include') == []
    with open(tmp_path / "huge.h", "wb") as huge:
        huge.truncate(65 << 20)
    assert scan(tmp_path, '#include "huge.h"\n#include "a.h"', status=3) == ["a.h"]


@pytest.mark.parametrize("seed", range(8))
def test_against_the_preprocessor(tmp_path, seed):
    chance = random.Random(seed)

    def includes(level):
        names = [f"h{chance.randrange(level + 1, 9)}.h" for _ in range(2 * (level < 8))]
        return "".join(chance.choice(SPELLINGS).replace("NAME", name) for name in names)

    for level in range(1, 9):
        for folder in ["two", *chance.sample(["one", "."], chance.randrange(3))]:
            write(tmp_path, f"{folder}/h{level}.h", includes(level))
    source, options = includes(0), "-Ione -I two"
    rule = run("cc", "-MM", "-xc", "-", *options.split(), input=source, cwd=tmp_path).stdout
    read = {os.path.normpath(word) for word in rule.split() if word.endswith(".h")}
    assert read and read <= set(scan(tmp_path, source, options))
