"""file_chaos.py SEED: random work on the files below the current folder, with all that it sees."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

choose = random.Random(int(sys.argv[1])).choice
NAMES = [
    "a",
    "b",
    "runs",
    "runs/1",
    "runs/1/a",
    "runs/2",
    "runs/b",
    "latest",
    "latest/a",
    "runs/../b",
]


def shell(command):
    return lambda a, b: (
        subprocess.run(["sh", "-c", command, "sh", a, b], env={}, stderr=-3).returncode
    )


def append(a, b):
    with open(a, "a") as file:
        return file.write(b)


def in_folder(a, b):
    home = os.getcwd()
    os.chdir(a)
    try:
        return Path("b").write_text(b), os.path.relpath(os.getcwd(), home)
    finally:
        os.chdir(home)


ACTS = {
    "write": lambda a, b: Path(a).write_text(b),
    "append": append,
    "read": lambda a, b: Path(a).read_text(),
    "list": lambda a, b: sorted((e.name, e.is_dir(), e.is_symlink()) for e in os.scandir(a)),
    "replace": os.replace,
    "unlink": lambda a, b: os.unlink(a),
    "mkdir": lambda a, b: os.mkdir(a),
    "rmdir": lambda a, b: os.rmdir(a),
    "rmtree": lambda a, b: shutil.rmtree(a),
    "copy": shutil.copy2,
    "truncate": lambda a, b: os.truncate(a, 1),
    "chmod": lambda a, b: os.chmod(a, 0o750),
    "symlink": lambda a, b: os.symlink(os.path.basename(b), a),
    "chdir": in_folder,
    "mv": shell('/bin/mv -T "$1" "$2"'),
    "rm": shell('/bin/rm -r "$1"'),
    "echo": shell('echo "$2" >> "$1"'),
    "sed": shell('/bin/sed -i s/o/0/ "$1"'),
}
for _ in range(40):
    act, a, b = choose(sorted(ACTS)), choose(NAMES), choose(NAMES)
    try:
        print(act, a, b, ACTS[act](a, b))
    except OSError:
        print(act, a, b, "failed")
for path in sorted(Path().rglob("*")):
    print(path, path.lstat().st_mode, path.is_file() and path.read_text())
