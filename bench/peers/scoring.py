"""Prediction, metrics and reading."""

import os

import inputs
import numpy as np
from scipy.special import expit


def predict(ask, timer):
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    theta = inputs.params(ask, np.float32)
    layers, nodes = len(theta) // 2, []
    for i in range(layers):
        last = "Sigmoid" if ask.Classes == 2 else "Softmax"
        nodes.append(helper.make_node("Gemm", [f"x{i}", f"t{2 * i}", f"t{2 * i + 1}"], [f"z{i}"]))
        nodes.append(helper.make_node("Relu" if i < layers - 1 else last, [f"z{i}"], [f"x{i + 1}"]))
    graph = helper.make_graph(
        nodes,
        "model",
        [helper.make_tensor_value_info("x0", TensorProto.FLOAT, [None, ask.Cols])],
        [helper.make_tensor_value_info(f"x{layers}", TensorProto.FLOAT, [None, None])],
        [numpy_helper.from_array(t, f"t{i}") for i, t in enumerate(theta)],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    # Left alone, onnxruntime counts physical cores.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = os.cpu_count()
    runtime = onnxruntime.InferenceSession(model.SerializeToString(), options)
    rows = {"x0": inputs.load(ask)[0].astype(np.float32)}
    timer.name("onnxruntime", "in float32")
    (p,) = timer.best(lambda: runtime.run(None, rows))
    timer.values(p[:, 0 if ask.Classes == 2 else 1].sum(dtype=np.float64))


def metrics(ask, timer):
    from sklearn.metrics import average_precision_score, log_loss, roc_auc_score

    x, y = inputs.load(ask)
    p, y = expit(x[:, 0]), y.astype(int)
    timer.name("scikit-learn")
    timer.values(*timer.best(lambda: [metric(y, p) for metric in (roc_auc_score, average_precision_score, log_loss)]))


def parquet(ask, timer):
    import pandas

    def read():
        table = pandas.read_parquet(ask.File, engine="pyarrow")
        return table.to_numpy(), table.columns.get_loc("x2")

    timer.name("pyarrow")
    x, column = timer.best(read)
    timer.values(x[:, column].sum())
