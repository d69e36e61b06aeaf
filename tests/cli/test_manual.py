"""The manual says what the commands do."""

import re
import runpy
import shlex

import pytest


def test_the_command_reference_is_current(project):
    render = runpy.run_path(project / "docs" / "generate_commands.py")["render"]
    written = (project / "docs" / "commands.md").read_text(encoding="utf-8")
    assert written == render(), "Run: python docs/generate_commands.py"


def commands_in(page):
    """Each `mlrun` line of a page's code blocks, with its comment."""
    for block in re.findall(r"^```(?:sh|bash)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        for line in block.replace("\\\n", " ").splitlines():
            command, _, comment = line.partition("  # ")
            for step in command.split("&&"):
                if found := re.fullmatch(r"\s*(?:uv run |\S*/)?mlrun (.*)", step):
                    yield found[1], comment.strip()


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_commands_on_a_page_run(mlrun, checkout, project, page):
    def output_of(command):
        command = re.sub(r"\$\(mlrun (.*?)\)", lambda inner: output_of(inner[1]).strip(), command)
        result = mlrun(*shlex.split(command))
        assert result.status == 0, f"mlrun {command}\n{result.err}"
        return result.out

    commands = list(commands_in((project / page).read_text(encoding="utf-8")))
    assert len(commands) >= 2
    for command, comment in commands:
        shown = output_of(command)
        # A comment of one word, or a figure in one, is a promise about the output.
        for promised in re.findall(r"^\w+$|\d\.\d{4}", comment):
            assert promised in shown, f"mlrun {command}"
