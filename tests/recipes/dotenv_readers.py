"""Docker Compose reads back every value of `--format dotenv`, and the other readers every value
that mayfly prints without a warning."""

import json
import random
import shutil
import subprocess
from pathlib import Path

from dotenv import dotenv_values

PIECES = [*"'\"\\$ \t\n\r#=%&~*;!né", "${HOME}", "$HOME", "$(date)", " #"]
NODE = "console.log(JSON.stringify(require('dotenv').parse(fs.readFileSync('values.env'))))"


def run(*words):
    return subprocess.run(words, capture_output=True, check=True)


def read_by_compose():
    Path("compose.yaml").write_text("services: {a: {image: a, env_file: values.env}}")
    config = json.loads(run("docker-compose", "config", "--format", "json").stdout)
    # Its output is itself a Compose file, in which $ is doubled.
    return {k: v.replace("$$", "$") for k, v in config["services"]["a"]["environment"].items()}


def check(reader, found, wanted):
    wrong = {name: (value, found.get(name)) for name, value in wanted.items()}
    wrong = {name: pair for name, pair in wrong.items() if pair[0] != pair[1]}
    assert not wrong, (reader, len(wrong), list(wrong.values())[:5])
    print(f"{reader}: {len(wanted)} values read back")


def main():
    chance = random.Random(6)
    values = {f"V{n}": "".join(chance.choices(PIECES, k=chance.randrange(6))) for n in range(1000)}
    options = [f"--env={name}={value}" for name, value in values.items()]
    printed = run("mayfly", "start", "--format", "dotenv", *options)
    run("mayfly", "stop")
    Path("values.env").write_bytes(printed.stdout)
    warned = {line.split()[1] for line in printed.stderr.decode().splitlines()}
    portable = {name: value for name, value in values.items() if name not in warned}
    assert len(portable) > len(values) / 2

    check("python-dotenv", dotenv_values("values.env"), portable)
    check("Node's dotenv", json.loads(run("node", "-e", NODE).stdout), portable)
    if shutil.which("docker-compose"):
        check("Docker Compose", read_by_compose(), values)
    else:
        print("skipped: docker-compose is not installed")


main()
