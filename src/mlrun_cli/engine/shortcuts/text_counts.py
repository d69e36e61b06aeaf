"""Text: each document is cut into terms once, however many folds it is in.

Cutting a document learns nothing from the others. The vocabulary, its limits
and the idf weights are still learned from each fold's training rows alone.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from numbers import Integral
from threading import Lock
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.pipeline import Pipeline

# The settings that decide a document's terms. The rest apply to counts.
CUTTING = (
    "analyzer", "lowercase", "ngram_range", "preprocessor", "stop_words", "strip_accents",
    "token_pattern", "tokenizer", "input", "encoding", "decode_error",
)  # fmt: skip
WEIGHTING = ("norm", "use_idf", "smooth_idf", "sublinear_tf")


def share_tokens(steps: Any) -> Any:
    """A copy of an unfitted transformer or pipeline whose vectorizers share their cutting."""
    return _replace(clone(steps), lambda step: SharedTokens(step) if _accepts(step) else step)


def ordinary(fitted: Any) -> Any:
    """Undo ``share_tokens`` after fitting, in place: stock vectorizers, fit to be saved."""
    return _replace(fitted, lambda step: step.stock() if isinstance(step, SharedTokens) else step)


def cut_ahead(transformers: Iterable[Any], documents: Iterable[str]) -> None:
    """Cut the documents now, so that forked workers and the final fit all inherit their terms.

    Transformers that cut in several ways are left to the workers, which divide the ways.
    """
    ways = set()

    def note(step: Any) -> Any:
        if _accepts(step):
            _check_settings(step)
            ways.add(_cutting(step))
        return step

    with suppress(ValueError):  # Bad settings are for the fit to report.
        for transformer in transformers:
            _replace(transformer, note)
        if len(ways) == 1:
            corpus = _corpus(ways.pop())
            terms = corpus.counts(documents).shape[1]
            corpus.in_alphabetical_order(np.ones(terms, dtype=bool))


def forget_tokens() -> None:
    """Free the terms that this process holds."""
    _corpus.cache_clear()


def _accepts(step: Any) -> bool:
    return (
        type(step) in (CountVectorizer, TfidfVectorizer)
        and step.vocabulary is None
        and step.input == "content"
        and getattr(step, "use_idf", True) is True
    )


def _cutting(vectorizer: Any) -> tuple[Any, ...]:
    values = (getattr(vectorizer, name) for name in CUTTING)
    return tuple(tuple(value) if isinstance(value, list) else value for value in values)


def _replace(step: Any, swap: Callable[[Any], Any]) -> Any:
    if isinstance(step, Pipeline):
        step.steps = [(name, _replace(inner, swap)) for name, inner in step.steps]
    elif isinstance(step, ColumnTransformer):
        for attribute in {"transformers", "transformers_"} & vars(step).keys():
            parts = getattr(step, attribute)
            setattr(step, attribute, [(n, _replace(part, swap), c) for n, part, c in parts])
    return swap(step)


class _Corpus:
    """The documents seen so far, each as its terms' numbers and counts, in order of appearance."""

    def __init__(self, cut: Callable[[str], list[str]]) -> None:
        self.cut = cut
        self.numbers: defaultdict[str, int] = defaultdict()
        self.numbers.default_factory = self.numbers.__len__
        self.documents: dict[str, bytes] = {}
        self.alphabetical = np.empty(0, dtype=np.intp)
        self.lock = Lock()  # A Dask worker runs tasks on threads.

    def counts(self, documents: Iterable[str]) -> Any:
        """Documents by term numbers."""
        with self.lock:
            rows = [self.documents.get(text) or self._add(text) for text in documents]
            width = len(self.numbers)
        numbers, counts = np.frombuffer(b"".join(rows), dtype=np.int32).reshape(-1, 2).T.copy()
        ends = np.cumsum([0, *map(len, rows)]) // 8
        return csr_matrix((counts, numbers, ends), shape=(len(rows), width))

    def _add(self, text: str) -> bytes:
        counted = Counter(self.cut(text))
        pairs = np.empty((len(counted), 2), dtype=np.int32)
        pairs[:, 0] = list(map(self.numbers.__getitem__, counted))
        pairs[:, 1] = list(counted.values())
        return self.documents.setdefault(text, pairs.tobytes())

    def in_alphabetical_order(self, present: Any) -> Any:
        """The numbers of the terms that the mask ``present`` marks."""
        with self.lock:
            if len(self.alphabetical) < len(present):
                terms = list(self.numbers)
                order = [*self.alphabetical.tolist(), *range(len(self.alphabetical), len(terms))]
                self.alphabetical = np.array(sorted(order, key=terms.__getitem__), dtype=np.intp)
            known = self.alphabetical[self.alphabetical < len(present)]
        return known[present[known]]


@lru_cache(maxsize=2)
def _corpus(settings: tuple[Any, ...]) -> _Corpus:
    return _Corpus(CountVectorizer(**dict(zip(CUTTING, settings, strict=True))).build_analyzer())


class SharedTokens(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Stands in for a vectorizer, and gives its matrices bit for bit."""

    def __init__(self, vectorizer: Any) -> None:
        self.vectorizer = vectorizer

    def fit(self, documents: Any, y: Any = None) -> SharedTokens:
        self.fit_transform(documents)
        return self

    def fit_transform(self, documents: Any, y: Any = None) -> Any:
        documents = list(documents)
        settings = self.vectorizer
        _check_settings(settings)
        self.corpus_ = _corpus(_cutting(settings))
        counts = self._counts(documents)
        self.terms_ = self._choose_terms(counts)
        if not len(self.terms_):
            clone(settings).fit(documents)  # Raises, in scikit-learn's words.
        counts = _in_order_of_first_use(counts)[:, self.terms_]
        self.weighting_ = None
        if isinstance(settings, TfidfVectorizer):
            options = {name: getattr(settings, name) for name in WEIGHTING}
            self.weighting_ = TfidfTransformer(**options).fit(counts)
        return self._weigh(counts)

    def transform(self, documents: Any) -> Any:
        counts = self._counts(list(documents))[:, self.terms_]
        counts.sort_indices()
        return self._weigh(counts)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        with self.corpus_.lock:
            return np.array(list(self.corpus_.numbers), dtype=object)[self.terms_]

    def stock(self) -> Any:
        """The vectorizer that this stands in for, fitted if this is."""
        vectorizer = clone(self.vectorizer)
        if hasattr(self, "terms_"):
            names = self.get_feature_names_out()
            vectorizer.vocabulary_ = dict(zip(names, range(len(names)), strict=True))
            vectorizer.fixed_vocabulary_ = False
            if self.weighting_ is not None:
                vectorizer.idf_ = self.weighting_.idf_
        return vectorizer

    def _counts(self, documents: list[str]) -> Any:
        counts = self.corpus_.counts(documents)
        data = np.ones_like(counts.data) if self.vectorizer.binary else counts.data
        counts.data = data.astype(self.vectorizer.dtype)
        return counts

    def _choose_terms(self, counts: Any) -> Any:
        """The vocabulary, as term numbers in alphabetical order."""
        settings = self.vectorizer
        low, high = (
            int(limit) if isinstance(limit, Integral) else limit * counts.shape[0]
            for limit in (settings.min_df, settings.max_df)
        )
        spread = np.bincount(counts.indices, minlength=counts.shape[1])
        terms = self.corpus_.in_alphabetical_order(
            (spread > 0) & (spread >= low) & (spread <= high)
        )
        if settings.max_features is not None and len(terms) > settings.max_features:
            totals = np.asarray(counts.sum(axis=0)).ravel()[terms]
            terms = terms[np.sort((-totals).argsort()[: settings.max_features])]
        return terms

    def _weigh(self, counts: Any) -> Any:
        return counts if self.weighting_ is None else self.weighting_.transform(counts, copy=False)


def _check_settings(vectorizer: Any) -> None:
    """Let scikit-learn refuse bad settings. A fixed vocabulary gets it through a blank text."""
    clone(vectorizer).set_params(vocabulary=["term"]).fit([""])


def _in_order_of_first_use(counts: Any) -> Any:
    """Order each row's entries as a vectorizer's fit leaves them, so that sums round alike."""
    first_use = np.full(counts.shape[1], counts.nnz)
    np.minimum.at(first_use, counts.indices, np.arange(counts.nnz))
    by_use = np.argsort(first_use).astype(counts.indices.dtype)
    ranked = counts[:, by_use].tocsc().tocsr()  # Two linear passes beat sorting every row.
    return csr_matrix((ranked.data, by_use[ranked.indices], ranked.indptr), shape=counts.shape)
