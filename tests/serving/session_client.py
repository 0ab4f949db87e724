"""Loads an export as TF Serving does, and answers JSON requests from a file."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tensorflow as tf

with tf.compat.v1.Session(graph=tf.Graph()) as session:
    graph = tf.compat.v1.saved_model.load(session, ["serve"], sys.argv[1])

    def answer(request):
        signature = graph.signature_def[request["signature_name"]]
        reply = session.run(
            {name: output.name for name, output in signature.outputs.items()},
            {
                signature.inputs[name].name: rows
                for name, rows in request["inputs"].items()
            },
        )
        return {name: array.tolist() for name, array in reply.items()}

    with ThreadPoolExecutor(4) as threads:
        replies = list(threads.map(answer, json.loads(Path(sys.argv[2]).read_bytes())))

assert not {"nli_zoo", "spacy"} & set(sys.modules)
print(json.dumps(replies, default=bytes.decode))
