"""Fail unless each requirement, and those of the extras given, is installed at its lower bound.

A resolver moves up in silence from a bound that cannot be installed, which would leave it untested.
"""

import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = [line for extra in sys.argv[1:] for line in project["optional-dependencies"][extra]]
untested = []
for requirement in map(Requirement, project["dependencies"] + extras):
    installed = Version(version(requirement.name))
    print(requirement.name, installed)
    bounds = [Version(each.version) for each in requirement.specifier if each.operator == ">="]
    if bounds != [installed]:
        untested.append(str(requirement))
if untested:
    sys.exit(f"Not installed at the lower bound: {', '.join(untested)}")
