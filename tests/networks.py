"""Small ONNX models for the tests of models as filters."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FREE = (1, 3, "height", "width")


class Network:
    """Each method adds nodes, and returns the name of their result. The picture is "x"."""

    def __init__(self, shape=FREE, opset=13):
        self.inputs, self.nodes, self.weights = [], [], []
        self.opset = opset
        self.random = np.random.default_rng(7)
        self.input("x", shape)

    def input(self, name, shape, kind=TensorProto.FLOAT):
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def constant(self, value):
        array = np.asarray(value)
        name = f"c{len(self.weights)}"
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.weights.append(numpy_helper.from_array(array, name))
        return name

    def op(self, kind, *inputs, **attributes):
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def conv(self, x, inputs, outputs, side=3, kind="Conv", **attributes):
        """With random weights that keep the size of the values."""
        shape = (outputs, inputs) if kind == "Conv" else (inputs, outputs)
        weights = self.random.normal(0, 1.5 / side / inputs**0.5, (*shape, side, side))
        if "auto_pad" not in attributes:
            attributes.setdefault("pads", [(side - 1) // 2] * 4)
        return self.op(kind, x, weights, **attributes)

    def mix(self, x, matrix):
        """Each channel of the result is a row of the matrix times the channels."""
        return self.op("Conv", x, np.asarray(matrix, float)[:, :, None, None])

    def resize(self, x, factor, **attributes):
        return self.op("Resize", x, "", [1.0, 1.0, factor, factor], **attributes)

    def save(self, path, *outputs, declared=None, **options):
        ports = [helper.make_tensor_value_info(y, TensorProto.FLOAT, declared) for y in outputs]
        graph = helper.make_graph(self.nodes, "test", self.inputs, ports, self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)])
        onnx.save_model(model, str(path), **options)
        return str(path)
