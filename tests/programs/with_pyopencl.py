"""Doubles an array five times."""

import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
source = "kernel void twice(global float *a) { a[get_global_id(0)] *= 2; }"
twice = cl.Program(context, source).build().twice
values = np.ones(1024, np.float32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
for _ in range(5):
    twice(queue, values.shape, None, buffer)
cl.enqueue_copy(queue, values, buffer)
print(int(values.sum()))
