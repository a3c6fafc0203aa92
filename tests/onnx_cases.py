"""Writes the conformance cases of the current onnx package, which has only their generators.

./dev runs this with the Python of build/test-peer. A case is a folder, laid out as in Debian's
libonnx-testdata.
"""

import shutil
import sys
import warnings
from pathlib import Path

import numpy as np
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases


def write(case, folder):
    inputs, outputs = case.data_sets[0]
    if not all(
        isinstance(each, np.ndarray | np.generic | TensorProto) for each in (*inputs, *outputs)
    ):
        return
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    (folder / "model.onnx").write_bytes(case.model.SerializeToString())
    graph = case.model.graph
    for kind, arrays, ports in (("input", inputs, graph.input), ("output", outputs, graph.output)):
        for index, (array, port) in enumerate(zip(arrays, ports, strict=True)):
            if not isinstance(array, TensorProto):
                array = numpy_helper.from_array(np.asarray(array), port.name)
            (data / f"{kind}_{index}.pb").write_bytes(array.SerializeToString())


def main(root):
    unfinished = root.with_suffix(".part")
    for folder in (root, unfinished):
        shutil.rmtree(folder, ignore_errors=True)
    warnings.simplefilter("ignore", RuntimeWarning)  # the generators overflow on purpose
    for case in collect_testcases():
        write(case, unfinished / case.name)
    unfinished.rename(root)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
