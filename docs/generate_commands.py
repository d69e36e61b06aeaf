"""Write commands.md from the command line itself: python docs/generate_commands.py"""

import inspect
from pathlib import Path

from mlrun_cli.cli.app import command_line

INTRODUCTION = """\
# Commands

<!-- Written by docs/generate_commands.py. Edit that file or the command, not this page. -->

| Rule | |
|---|---|
| Streams | Results go to standard output. Progress, warnings and errors go to standard error. |
| Terminal | Tables are coloured and wrapped to fit. Work that passes 1.5 s gets a progress bar. |
| Pipe | Text is plain and never wrapped. `--json` prints one JSON document and nothing else. |
| Exit status | 0 done; 1 a fit failed, or a fault in mlrun; 2 bad input or usage; \
130 interrupted; 141 the pipe closed. |
| `--debug` | Shows the traceback of an error. It goes before or after the command. |
| Paths | On the command line they are relative to the working directory; in a config, to it. |
| Files | `-o` and `--out` replace their file in one step, and refuse to replace an input. |
| Long tables | They show their first 10 rows (`inspect`: 40). `show --all` and `inspect --all` \
print the rest. |
| Your text | Control codes in a name or label are spelled out (`\\x1b`), never obeyed. \
Predictions in a pipe are exact. |
| Completion | `mlrun --install-completion` sets up bash, zsh, fish or PowerShell; \
`--show-completion` prints the script. |
"""

NOTES = {
    "predict": """\
Negative numbers need no `--`. Other values that begin with a dash go after one. Values alone
print one bare prediction a line. With `--input` or `--proba` the output is CSV: the id if any,
`prediction`, and `proba_<class>`. `--input` streams, except with `--json`, which holds every row.
""",
    "runs": """\
A `--where` test is a key, one of `=`, `!=`, `<`, `<=`, `>`, `>=`, and a value.

| Key | Example |
|---|---|
| A metric | `'accuracy>=0.95'` |
| A dotted setting | `model.params.C=10`, `seed!=0` |
| `model`, `task`, `kind`, `rows` | `model=svm`, `kind=compare` |
| `created` | `'created>2027-01-31'` |
| `group` | `group=f7bd40`, as in a table's title or the CSV's `group` column |

Runs share a group if their data, target and way of splitting are the same; seeds may differ.
`--sort` and `--best` leave out runs that lack the score. `--best --model-path` prints one path,
and is an error if the runs form several groups.
""",
    "init": """\
With `--out`, the data's path is written relative to that file; otherwise it is absolute. Only
`dataset.*` settings may be given. The default model is linear for text or over 1,000 columns,
`hist_gradient_boosting` from 10,000 rows, and otherwise `random_forest`.
""",
}


def describe(name, command):
    paragraphs = inspect.cleandoc(command.help).split("\n\n")
    examples = [each.removeprefix("Example: ") for each in paragraphs if "Example: " in each]
    usage = " ".join(["mlrun", name, *command.collect_usage_pieces(None)])
    parts = [f"## {name}", *(each for each in paragraphs if "Example: " not in each)]
    parts.append("\n".join(["```", usage, *examples, "```"]))
    if command.params:
        rows = ["| Argument or option | Meaning |", "|---|---|", *map(row, command.params)]
        parts.append("\n".join(rows))
    return "\n\n".join([*parts, NOTES.get(name, "")]).strip() + "\n"


def row(parameter):
    if parameter.param_type_name == "argument":
        form = parameter.metavar
    else:
        value = "" if parameter.is_flag else parameter.metavar or "FORMAT"
        form = f"{', '.join(sorted(parameter.opts, key=len))} {value}".strip()
    meaning = parameter.help
    if parameter.default is not None and parameter.default is not False:
        meaning += f" Default: `{parameter.default}`."
    return "| {} | {} |".format(*(cell.replace("|", "\\|") for cell in (f"`{form}`", meaning)))


def render():
    commands = command_line().commands
    index = ", ".join(f"[{name}](#{name})" for name in commands) + "\n"
    return "\n".join([INTRODUCTION, index, *(describe(*each) for each in commands.items())])


if __name__ == "__main__":
    Path(__file__).with_name("commands.md").write_text(render(), encoding="utf-8")
