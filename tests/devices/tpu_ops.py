"""What TensorFlow's TPU compiler would refuse, as far as a build with no TPU can tell.

That compiler takes its kernels from XLA's registry, as the CPU's and the GPU's do.
"""

import tensorflow as tf
from tensorflow.python.framework import kernels
from tensorflow.python.tpu import tpu_replication

_SIZED_BY_DATA = {"Unique", "UniqueV2", "Where", "SegmentSum", "SegmentMax"}
_PLUMBING = {"Placeholder", "NoOp"}


def unknown_to_tpus(graph):
    tf.function(tf.identity, jit_compile=True)(0)  # Registers XLA's kernels.
    registered = kernels.get_all_registered_kernels().kernel
    cpu, gpu = (
        {kernel.op for kernel in registered if kernel.device_type == device}
        for device in ("XLA_CPU_JIT", "XLA_GPU_JIT")
    )
    known = (cpu & gpu) - _SIZED_BY_DATA - tpu_replication._UNSUPPORTED_OPS | _PLUMBING
    definition = graph.as_graph_def()
    functions = definition.library.function
    nodes = [*definition.node, *(node for each in functions for node in each.node_def)]
    lacking = [dtype.as_datatype_enum for dtype in (tf.string, tf.float64)]
    return {
        node.op
        for node in nodes
        if node.op not in known
        or any(each.type in lacking for each in node.attr.values())
    }
