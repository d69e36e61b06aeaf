"""Where our commands parse or describe their arguments differently from typer's."""

import re
from typing import Any

from typer.core import TyperCommand

_NEGATIVE = re.compile(r"-[$€£]?[.,]?\d")
# No real argument can hold this character.
_VALUE_MARK = "\0"


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """The usual notation: CONFIG [KEY=VALUE]..."""
        return [
            ("{}" if each.required else "[{}]").format((each.metavar or "").removesuffix("..."))
            + ("" if each.nargs == 1 else "...")
            for each in self.params
            if each.param_type_name == "argument"
        ] + ["[OPTIONS]"]


class TakesNegativeValues(Command):
    """Hides `-3.2` from the option parser, which still refuses a mistyped option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        marked = [
            _VALUE_MARK + argument
            if _NEGATIVE.match(argument) and before not in ("--input", "--out", "-o")
            else argument
            for before, argument in zip(["", *args], args, strict=False)
        ]
        rest = super().parse_args(ctx, marked)
        values = ctx.params.get("values") or []
        ctx.params["values"] = [value.removeprefix(_VALUE_MARK) for value in values]
        return rest


class Wraps(Command):
    """Everything from the first argument on belongs to another program."""

    allow_interspersed_args = False

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["--", *super().collect_usage_pieces(ctx)[:-1]]
