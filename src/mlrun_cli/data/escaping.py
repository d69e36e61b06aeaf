"""Keeping text from being run by a spreadsheet that opens a CSV file."""

import re

# Anything after "=", and a call, link or sum after "+", "-" or "@". Text that already looks
# escaped is escaped again, so that the rule can be undone.
FORMULA = r"'*\s*(?:=|[-+@](?s:.*)(?:[(!|=*&]|[^eE]\+))"


def spreadsheet_text(cell: str) -> str:
    return f"'{cell}" if re.match(FORMULA, cell) else cell
