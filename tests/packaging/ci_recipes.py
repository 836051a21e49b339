"""Runs the GitHub workflow or the GitLab pipeline of docs/ci.md on this machine.

Usage: ci_recipes.py github|gitlab|words CHECKOUT [RELEASE.tar.gz]

With no release to download, the action builds the checkout. `words` checks the action's quoting.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import yaml

CHECKOUT = Path(sys.argv[2]).resolve()
RELEASE = Path(sys.argv[3]) if sys.argv[3:] else None
ACTION = CHECKOUT / "provisioning/github-action"


def documented(name):
    page = (CHECKOUT / "docs/ci.md").read_text()
    return re.search(rf"```yaml\n# {re.escape(name)}\n(.*?)```", page, re.S)[1]


@contextmanager
def new_project(body="seeded"):
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "the project")
        (project / "db").mkdir(parents=True)
        (project / "db/schema.sql").write_text(f"CREATE TABLE notes AS SELECT '{body}' AS body")
        yield project


def shell(script, folder, env):
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, f"{script}\n{done.stdout}"
    return done.stdout


def pack(folder):
    return subprocess.check_output(["tar", "-c", "-C", folder, "."])


def unpack(archive, folder):
    os.makedirs(folder, exist_ok=True)
    subprocess.run(["tar", "-xm", "-C", folder], input=archive, check=True)


class Runner:
    """As much of GitHub's runner as the action uses. `cache` stands in for the cache service."""

    def __init__(self, project, temporary, cache):
        self.project, self.temporary, self.cache = project, temporary, cache
        self.env = dict(os.environ, GITHUB_ACTIONS="true", RUNNER_TEMP=str(temporary))
        self.env["GITHUB_ACTION_PATH"] = str(ACTION)
        self.env["GITHUB_SERVER_URL"] = temporary.as_uri()
        self.env["RUNNER_TRACKING_ID"] = f"github_{temporary.name}"
        self.values = {"github.action_repository": "owner/mayfly", "github.action_ref": "main"}
        self.log, self.summary = "", ""
        if RELEASE:
            tag = self.values["github.action_ref"] = "v" + RELEASE.name.split("-")[1]
            assets = temporary / "owner/mayfly/releases/download" / tag
            assets.mkdir(parents=True)
            (assets / RELEASE.name).symlink_to(RELEASE)

    def server_is_tracked(self):
        """Whether the runner would kill the supervisor after the job."""
        status = json.loads(shell("mayfly status --format json", self.project, self.env))
        variables = Path(f"/proc/{status[0]['pid']}/environ").read_bytes()
        return self.env["RUNNER_TRACKING_ID"].encode() in variables

    def expand(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: self.values[found[1]], text)

    def is_wanted(self, step):
        tests = [part.split(" == ") for part in step.get("if", "").split(" && ") if part]
        return all(f"'{self.values.get(name)}'" == value for name, value in tests)

    def use_cache(self, step):
        given = {name: self.expand(value) for name, value in step["with"].items()}
        if "/save@" in step["uses"]:
            self.cache.setdefault(given["key"], pack(given["path"]))
            return
        keys = [key for key in self.cache if key.startswith(given.get("restore-keys", "\0"))]
        if archive := self.cache.get(given["key"]) or (keys and self.cache[keys[-1]]):
            unpack(archive, given["path"])

    def run(self, step):
        files = {kind: self.temporary / kind for kind in ("ENV", "OUTPUT", "PATH", "STEP_SUMMARY")}
        env = self.env | {name: self.expand(value) for name, value in step.get("env", {}).items()}
        for kind, file in files.items():
            file.write_text("")
            env[f"GITHUB_{kind}"] = str(file)
        folder = self.project / self.expand(step.get("working-directory", "."))
        self.log += shell(step["run"], folder, env)
        lines = {kind: file.read_text().splitlines() for kind, file in files.items()}
        self.env.update(line.split("=", 1) for line in lines["ENV"])
        self.env["PATH"] = ":".join([*lines["PATH"], self.env["PATH"]])
        self.values.update(f"steps.{step['id']}.outputs.{x}".split("=", 1) for x in lines["OUTPUT"])
        self.summary += files["STEP_SUMMARY"].read_text()

    def run_steps(self, steps):
        for step in filter(self.is_wanted, steps):
            if "run" in step:
                self.run(step)
            elif step["uses"].startswith("actions/cache"):
                self.use_cache(step)
            elif "mayfly" in step["uses"]:
                action = yaml.safe_load((ACTION / "action.yml").read_text())
                for name, declared in action["inputs"].items():
                    self.values[f"inputs.{name}"] = step["with"].get(name, declared["default"])
                self.run_steps(action["runs"]["steps"])


def lint(workflow):
    with new_project() as project:
        shutil.copytree(ACTION, project / "action")
        workflows = project / ".github/workflows"
        workflows.mkdir(parents=True)
        (workflows / "test.yml").write_text(re.sub(r"OWNER\S+", "./action", workflow))
        # actionlint reads no composite action's steps, so they are given to it as a workflow's.
        action = yaml.safe_load((ACTION / "action.yml").read_text())
        inputs = {name: {"type": "string"} for name in action["inputs"]}
        job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
        steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
        (workflows / "steps.yml").write_text(json.dumps(steps))
        shell("git init -q && actionlint", project, os.environ)


def github():
    workflow = documented(".github/workflows/test.yml")
    lint(workflow)
    cache = {}
    # Going back to earlier fixtures must save a new entry, since the newest is what is restored.
    jobs = [("one", "miss", 1), ("two", "miss", 2), ("one", "miss", 3), ("one", "hit", 3)]
    for number, (body, expected, entries) in enumerate(jobs):
        with new_project(body) as project:
            runner = Runner(project, project.parent, cache)
            runner.run_steps(yaml.safe_load(workflow)["jobs"]["test"]["steps"])
            assert not runner.server_is_tracked()
            data = Path(shell("psql -XAtc 'SHOW data_directory'", project, runner.env).strip())
            assert data.exists()
        # The runner's temporary folder has gone, and that ends the server.
        deadline = time.monotonic() + 60
        while data.exists():
            assert time.monotonic() < deadline
            time.sleep(0.05)
        print(runner.summary, end="")
        assert runner.values["steps.start.outputs.cache"] == expected
        assert ("steps.build.outputs.built" in runner.values) == (number == 0 and not RELEASE)
        assert len(cache) == entries + (not RELEASE), list(cache)
        assert f"| {expected} |" in runner.summary
        assert f" {body}\n" in runner.log
        password = runner.env["PGPASSWORD"]
        shown = [line for line in (runner.log + runner.summary).splitlines() if password in line]
        assert shown == [f"::add-mask::{password}"]


def gitlab():
    pipeline = yaml.safe_load(documented(".gitlab-ci.yml"))
    archive = None
    for job in pipeline["seed"], pipeline["test"]:
        with new_project() as project:
            env = dict(os.environ)
            for name, value in pipeline["variables"].items():
                env[name] = value.replace("$CI_PROJECT_DIR", str(project))
            cached = project / job["cache"]["paths"][0]
            if archive:
                unpack(archive, cached)
            for part in "script", "after_script":
                print(shell("\n".join(job.get(part, [])), project, env), end="")
            if archive:
                assert json.loads((project / "start.json").read_text())["cache"] == "hit"
            archive = pack(cached)


def words():
    """The action splits its options as bash does, wherever bash would expand nothing."""
    pieces = ["a", "é", " ", "\t", "#", "\\\n", "\\ ", "\\\\", "\\'", '\\"', "\\$", "''", '""']
    pieces += ["'$a \\ \"\n*'", '"\\" \\\\ \\a \\$ \'\n#"', '"a\\\nb"']
    generator = random.Random(1)
    texts = ["".join(generator.choices(pieces, k=generator.randrange(9))) for _ in range(500)]
    script = f"""source {ACTION}/words.bash
        for text; do
          eval "expected=($text\n)"
          split_words "$text"
          [[ ${{words[*]@Q}} == "${{expected[*]@Q}}" ]] || {{ echo "${{text@Q}}"; exit 1; }}
        done
        split_words '$HOME * `x`' && [[ ${{words[*]}} == '$HOME * `x`' ]] && ! split_words "a 'b"
    """
    # A comment would cut a quoted piece in two, and leave its rest for bash to expand.
    texts = [text for text in texts if not re.search(r"(^|\s)#.*\n", text)]
    subprocess.run(["bash", "-ec", script, "bash", *texts], check=True)


{"github": github, "gitlab": gitlab, "words": words}[sys.argv[1]]()
