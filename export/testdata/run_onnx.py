"""Runs each NAME.onnx in a folder on NAME.in.json, and writes NAME.out.json."""

import json
import pathlib
import sys

import numpy as np
import onnx
import onnxruntime

for path in sorted(pathlib.Path(sys.argv[1]).glob("*.onnx")):
    print(path.stem, file=sys.stderr)
    onnx.checker.check_model(str(path), full_check=True)
    model = onnx.load(str(path))
    assert {node.domain for node in model.graph.node} == {""}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    names = {key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()}
    names["offset"] = ["offset"]
    columns = json.loads(path.with_suffix(".in.json").read_text(encoding="utf-8"))
    feed = {}
    for wanted in session.get_inputs():
        cells = [columns[name] for name in names[wanted.name]]
        if wanted.name == "categories":
            feed[wanted.name] = np.array(cells, dtype=object).T.copy()
        else:
            feed[wanted.name] = np.array([[float(cell) for cell in column] for column in cells]).T.copy()
    results = session.run(None, feed)
    out = {o.name: [str(v) for v in r.ravel().tolist()] for o, r in zip(session.get_outputs(), results)}
    path.with_suffix(".out.json").write_text(json.dumps(out | {"classes": names["classes"]}))
