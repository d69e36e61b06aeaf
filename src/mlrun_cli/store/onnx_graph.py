"""An ONNX graph under construction, and the columns that flow through it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, groupby
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import is_classifier
from sklearn.svm import LinearSVC

OPSETS = {"": 18, "ai.onnx.ml": 3}


@dataclass(frozen=True)
class Number:
    """One column of a float matrix."""

    tensor: str
    index: int
    width: int


@dataclass(frozen=True)
class Category:
    """A string input, as its place in `values`: what the steps so far make of each string."""

    codes: str
    values: np.ndarray


# A string describes a column that ONNX can't take. It does no harm if the pipeline drops it.
Columns = Sequence[Number | Category | str]


def numbers(tensor: str, width: int) -> list[Number]:
    return [Number(tensor, index, width) for index in range(width)]


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._counter = count()

    def add(self, op: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = self._name()
        self._nodes.append(helper.make_node(op, names, [output], **attributes))
        return output

    def input(self, name: str, kind: int, width: int) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, ["rows", width]))
        return name

    def output(self, name: str, tensor: str, kind: int, shape: Sequence[int]) -> None:
        """`shape` is that of one row."""
        while any(each.name == name for each in self._inputs):
            name += "_"
        shaped = self.add("Reshape", tensor, np.array([-1, *shape]))
        self._nodes.append(helper.make_node("Identity", [shaped], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, kind, ["rows", *shape]))

    def matrix(self, columns: Columns) -> str:
        numeric = [column for column in columns if isinstance(column, Number)]
        if len(numeric) < len(columns):
            described = (column for column in columns if isinstance(column, str))
            raise NotImplementedError(f"it takes {next(described, 'categories as text')}")
        parts = []
        for (tensor, width), group in groupby(numeric, lambda each: (each.tensor, each.width)):
            indices = [column.index for column in group]
            whole = indices == list(range(width))
            parts.append(tensor if whole else self.add("Gather", tensor, np.array(indices), axis=1))
        return parts[0] if len(parts) == 1 else self.add("Concat", *parts, axis=1)

    def convert(self, estimator: Any, columns: Columns) -> list[str]:
        """Splice in skl2onnx's graph of one estimator, and return its outputs."""
        matrix = self.matrix(columns)
        maps_classes = is_classifier(estimator) and not isinstance(estimator, LinearSVC)
        model = to_onnx(
            estimator,
            initial_types=[("X", FloatTensorType([None, len(columns)]))],
            options={id(estimator): {"zipmap": False}} if maps_classes else None,
            target_opset=dict(OPSETS),
        )
        _route_blanks(model.graph, estimator)
        graph = onnx.compose.add_prefix_graph(model.graph, self._name() + "/")
        self._nodes += [helper.make_node("Identity", [matrix], [graph.input[0].name]), *graph.node]
        self._constants += graph.initializer
        return [output.name for output in graph.output]

    def finish(self, metadata: dict[str, str]) -> onnx.ModelProto:
        model = helper.make_model_gen_version(
            helper.make_graph(self._nodes, "model", self._inputs, self._outputs, self._constants),
            opset_imports=[helper.make_opsetid(*each) for each in OPSETS.items()],
            producer_name="mlrun",
        )
        helper.set_model_props(model, metadata)
        return model

    def _constant(self, value: np.ndarray) -> str:
        value = value.astype(np.float32) if value.dtype.kind == "f" else value
        self._constants.append(numpy_helper.from_array(value, self._name()))
        return self._constants[-1].name

    def _name(self) -> str:
        return f"mlrun/{next(self._counter)}"


def _route_blanks(graph: onnx.GraphProto, estimator: Any) -> None:
    """skl2onnx sends every blank right, where a tree has learned a side for each split."""
    members = getattr(estimator, "estimators_", [estimator])
    if not all(hasattr(member, "tree_") for member in members):
        return
    sides = [member.tree_.missing_go_to_left.tolist() for member in members]
    # A forest is one node; bagging has a node for each tree.
    nodes = (node for node in graph.node if node.op_type.startswith("TreeEnsemble"))
    for first, node in enumerate(nodes):
        lists = {attribute.name: attribute.ints for attribute in node.attribute}
        places = zip(lists["nodes_treeids"], lists["nodes_nodeids"], strict=True)
        lists["nodes_missing_value_tracks_true"][:] = [sides[first + t][n] for t, n in places]
