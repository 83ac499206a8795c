"""Runs the examples of a page of the docs."""

import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from teamlens.cli import app

DOCS = Path(__file__).parents[2] / "docs"


def run_guide(name, replacing=None):
    """Run the page's `sh` and `python` blocks in order, and return what the commands printed.

    A `toml` block whose first line is `# NAME` is saved under that name.
    """
    text, printed, names = (DOCS / name).read_text(encoding="utf-8"), [], {}
    for old, new in (replacing or {}).items():
        text = text.replace(old, new)
    for language, code in re.findall(r"```(sh|python|toml)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, names)
        elif language == "toml" and code.startswith("# "):
            Path(code.split()[1]).write_text(code, encoding="utf-8")
        elif language == "sh":
            for program, *arguments in filter(
                None, (shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines())
            ):
                result = CliRunner().invoke(app, arguments, catch_exceptions=False)
                assert (program, result.exit_code) == ("teamlens", 0), result.output
                printed.append(result.output)
    assert printed
    return printed
