"""Running the command line inside the test's own process."""

import json

from click.testing import CliRunner

import yinma
from yinma.cli import app


def run(*arguments, input=None):
    """The standard output of a command that must succeed and say nothing else."""
    result = invoke(arguments, input)
    assert (result.exit_code, result.stderr) == (0, ""), result.stderr
    return result.stdout_bytes.decode()


def refusal(*arguments, input=None, status=1):
    """The message of a command that must fail."""
    result = invoke(arguments, input)
    assert result.exit_code == status, result.output
    return result.stderr


def invoke(arguments, input):
    """The result of a command. Any exception but a reported error passes through."""
    return CliRunner().invoke(app, list(map(str, arguments)), input, catch_exceptions=False)


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def scores(*arguments):
    return json.loads(run("eval", *arguments, "--format", "json"))


def cut_by_the_library(lines, cut=yinma.cut, delimiter=" "):
    return "".join(delimiter.join(filter(str.strip, cut(line))) + "\n" for line in lines)
