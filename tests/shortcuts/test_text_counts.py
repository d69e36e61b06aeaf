"""Shared tokens give a stock vectorizer's matrices, whatever was cut before."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

from mlrun_cli.engine.shortcuts.text_counts import SharedTokens, cut_ahead, ordinary, share_tokens

WORDS = ["free", "Free", "entry", "the", "café", "win", "WIN!", "call", "now", "a", "z9", "日本"]


def documents(rng, count):
    return [" ".join(rng.choice(WORDS, rng.integers(9))) for _ in range(count)]


def assert_identical(ours, theirs):
    assert (type(ours), ours.shape, ours.dtype) == (type(theirs), theirs.shape, theirs.dtype)
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(ours, part), getattr(theirs, part))


@settings(max_examples=50)
@given(
    st.sampled_from([CountVectorizer(), TfidfVectorizer(), TfidfVectorizer(sublinear_tf=True)]),
    st.sampled_from(
        [
            {"ngram_range": (1, 2)},
            {"analyzer": "char", "ngram_range": (2, 4), "lowercase": False},
            {"stop_words": ["the"], "strip_accents": "unicode"},
        ]
    ),
    st.sampled_from([{}, {"min_df": 2, "max_df": 0.6}, {"max_features": 5}, {"binary": True}]),
    st.integers(0, 10**6),
)
def test_matrices_are_the_stock_ones_bit_for_bit(vectorizer, cutting, limits, seed):
    rng = np.random.default_rng(seed)
    train, held_out = documents(rng, 25), [*documents(rng, 8), f"unseen{seed} free"]
    stock = clone(vectorizer).set_params(**cutting, **limits)
    shared = share_tokens(stock)
    assert isinstance(shared, SharedTokens)
    assert_identical(shared.fit_transform(train), stock.fit_transform(train))
    assert_identical(shared.transform(held_out), stock.transform(held_out))
    assert ordinary(shared).vocabulary_ == stock.vocabulary_
    assert_identical(ordinary(shared).transform(held_out), stock.transform(held_out))


def test_documents_cut_ahead_are_not_cut_again_and_teach_nothing():
    cut = []
    vectorizer = CountVectorizer(analyzer=lambda text: cut.append(text) or text.split())
    cut_ahead([make_pipeline(vectorizer)], ["seen in training", "held out"])
    shared = share_tokens(vectorizer).fit(["seen in training"])
    assert shared.transform(["held out"]).nnz == 0
    assert list(shared.get_feature_names_out()) == ["in", "seen", "training"]
    assert list(filter(None, cut)) == ["seen in training", "held out"]


def test_a_saved_pipeline_holds_stock_classes_only():
    table = pd.DataFrame({"text": documents(np.random.default_rng(0), 20), "x": range(20)})
    columns = make_column_transformer(
        (make_pipeline(TfidfVectorizer()), "text"), remainder="passthrough", sparse_threshold=0
    )
    stock = make_pipeline(columns)
    saved = pickle.dumps(ordinary(share_tokens(stock).fit(table)))
    assert b"mlrun_cli" not in saved
    loaded = pickle.loads(saved)
    np.testing.assert_array_equal(loaded.transform(table), stock.fit(table).transform(table))
    assert list(loaded.get_feature_names_out()) == list(stock.get_feature_names_out())


@pytest.mark.parametrize(
    ("params", "texts", "message"),
    [
        ({}, ["", "a"], "empty vocabulary"),
        ({"min_df": 2}, ["one", "two"], "no terms remain"),
        ({"min_df": -1}, ["one"], "min_df"),
        ({"ngram_range": (3, 1)}, ["one"], "ngram_range"),
    ],
)
def test_errors_are_the_stock_ones(params, texts, message):
    with pytest.raises(ValueError, match=message):
        share_tokens(TfidfVectorizer(**params)).fit(texts)
