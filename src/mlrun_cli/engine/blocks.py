"""Columns that go through the same transformers, and the defaults that make them numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder

from mlrun_cli.data.schema import Column
from mlrun_cli.estimators import DateParts

# Trees split well on a code, and slowly on hundreds of indicators.
TREE_INDICATORS = 20
RARE_ROWS, UNSEEN_CODE = 5, 10_000_000
# Past these, the rarest values of a column share one indicator, or the rarest words go.
SPARSE_INDICATORS, DENSE_INDICATORS = 1_000, 100
DENSE_WORDS = 300
# Thousands of rare words would crowd the other columns out of a tree's splits.
TREE_WORDS = 50


@dataclass(frozen=True)
class Link:
    name: str
    transformer: Any
    # Whether transform(X) repeats fit_transform(X) exactly, so that one can stand for the other.
    repeatable: bool = True


@dataclass
class Block:
    """Some columns, or some other blocks side by side, and the chain that they go through."""

    columns: list[Column]
    kind: str  # The columns' type until they are encoded, then "number".
    width: int  # A bound on the columns that come out. Words are not counted.
    parts: list["Block"] = field(default_factory=list)
    chain: list[Link] = field(default_factory=list)
    treatment: list[str] = field(default_factory=list)
    may_be_blank: bool = True
    sparse: bool = False

    @classmethod
    def joining(cls, parts: list["Block"]) -> "Block":
        if len(parts) == 1:
            return parts[0]
        return cls(
            [column for part in parts for column in part.columns],
            "number",
            sum(part.width for part in parts),
            parts,
            may_be_blank=any(part.may_be_blank for part in parts),
            sparse=any(part.sparse for part in parts),
        )

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def repeatable(self) -> bool:
        return all(link.repeatable for link in self.chain) and all(p.repeatable for p in self.parts)

    def add(self, name: str, transformer: Any, said: str = "", repeatable: bool = True) -> None:
        taken = sum(link.name.split("-")[0] == name for link in self.chain)
        self.chain.append(Link(f"{name}-{taken + 1}" if taken else name, transformer, repeatable))
        if said:
            self.treatment.append(said)

    def treatments(self) -> dict[str, list[str]]:
        inner = {name: said for part in self.parts for name, said in part.treatments().items()}
        return {name: inner.get(name, []) + self.treatment for name in self.names}

    def transformer(self) -> Any:
        steps = [("columns", side_by_side(self.parts, self.names))] if self.parts else []
        steps += [(link.name, link.transformer) for link in self.chain]
        if len(steps) > 1:
            return Pipeline(steps)
        return steps[0][1] if steps else "passthrough"


def side_by_side(parts: Sequence[Block], names: Sequence[str]) -> ColumnTransformer:
    # Positions, unlike names, serve both a DataFrame (still matched by name) and a bare list.
    place = {name: index for index, name in enumerate(names)}
    return ColumnTransformer(
        [
            (f"{part.columns[0].type}{index}", part.transformer(), [place[n] for n in part.names])
            for index, part in enumerate(parts)
        ],
        sparse_threshold=1.0,
    )


def encode(block: Block, *, sparse: bool, trees: bool, words: int | None) -> None:
    """Turn a block into numbers in the default way, for a consumer with these traits."""
    levels = [len(column.levels) + bool(column.missing) for column in block.columns]
    match block.kind:
        case "date":
            block.add("date_parts", DateParts(block.columns[0].date_format), "date parts")
            block.kind, block.width = "number", 6
        case "category" if trees and max(levels) > TREE_INDICATORS:
            # Rare values share the last code. An unseen one, above it, takes the same branches.
            codes = OrdinalEncoder(
                handle_unknown="use_encoded_value",
                unknown_value=UNSEEN_CODE,
                encoded_missing_value=-1,
                min_frequency=RARE_ROWS,
            )
            block.add("ordinal", codes, "ordinal codes")
            block.kind, block.may_be_blank = "number", False
        case "category":
            most = SPARSE_INDICATORS if sparse else DENSE_INDICATORS
            indicators = OneHotEncoder(
                handle_unknown="ignore",
                sparse_output=sparse,
                max_categories=most if max(levels) > most else None,
            )
            block.add("one_hot", indicators, "one-hot")
            block.kind, block.may_be_blank, block.sparse = "number", False, sparse
            block.width = sum(min(count, most) for count in levels)
        case "text":
            said = f"TF-IDF of {words} words" if words else "TF-IDF"
            vectorize(block, "tfidf", TfidfVectorizer(max_features=words), said)
        case "set":
            items = CountVectorizer(
                token_pattern=r"[^|]+",
                lowercase=False,
                binary=True,
                dtype=np.float64,
                max_features=words,
            )
            vectorize(block, "items", items, "one indicator an item")
    if words and block.sparse and block.columns[0].type in ("text", "set"):
        densify(block)


def vectorize(block: Block, name: str, vectorizer: Any, said: str) -> None:
    # A vectorizer wants one flat list of strings, with no blanks.
    block.add("blanks", SimpleImputer(strategy="constant", fill_value="", keep_empty_features=True))
    block.add("flatten", FunctionTransformer(np.ravel, feature_names_out="one-to-one"))
    block.add(name, vectorizer, said)
    block.kind, block.may_be_blank, block.sparse = "number", False, True


def fill_blanks(block: Block) -> None:
    if block.may_be_blank:
        median = SimpleImputer(strategy="median", keep_empty_features=True)
        block.add("impute", median, "blanks to median")
        block.may_be_blank = False


def on_a_copy(name: str, transformer: Any) -> Pipeline:
    copy = FunctionTransformer(np.copy, feature_names_out="one-to-one")
    return Pipeline([("copy", copy), (name, transformer)])


def densify(block: Block) -> None:
    if block.sparse:
        everything = ("all", "passthrough", slice(0, None))
        block.add("dense", ColumnTransformer([everything], sparse_threshold=0))
        block.sparse = False
