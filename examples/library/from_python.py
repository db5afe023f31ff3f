"""Times syrk from Python, with nothing but ctypes. Usage: from_python.py [LIBRARY [DEVICE]]"""

import sys
from ctypes import CDLL, CFUNCTYPE, Structure, byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p, sizeof

ROWS, COLUMNS = 20_000, 32
GW_DOUBLE, GW_UPPER = 1, 0


class Matrix(Structure):
    _fields_ = (
        ("buffer", c_void_p),
        ("rows", c_size_t),
        ("columns", c_size_t),
        ("layout", c_int),
        ("leading", c_size_t),
        ("offset", c_size_t),
    )


class Timing(Structure):
    _fields_ = (
        *((name + "_ns", c_double) for name in ("median", "min", "spread", "low", "high", "enqueue")),
        *((name, c_int64) for name in ("samples", "batch", "warnings")),
        ("reserved", c_int64 * 7),
    )


gw = CDLL(sys.argv[1] if len(sys.argv) > 1 else "libgpuwhy.so.0")
gw.gw_last_error.restype = gw.gw_timing_warning_text.restype = c_char_p


def check(status: int) -> None:
    if status:
        sys.exit(gw.gw_last_error().decode())


device, queue, a_buffer, c_buffer = c_void_p(), c_void_p(), c_void_p(), c_void_p()
a_values = (c_double * (ROWS * COLUMNS))(*list(range(1, COLUMNS + 1)) * ROWS)
c_values = (c_double * (COLUMNS * COLUMNS))()
a_bytes, c_bytes, start = c_size_t(sizeof(a_values)), c_size_t(sizeof(c_values)), c_size_t(0)

check(gw.gw_device_open(sys.argv[2].encode() if len(sys.argv) > 2 else None, byref(device)))
check(gw.gw_queue_create(device, byref(queue)))
check(gw.gw_buffer_create(device, a_bytes, byref(a_buffer)))
check(gw.gw_buffer_create(device, c_bytes, byref(c_buffer)))
check(gw.gw_upload(queue, a_buffer, start, a_values, a_bytes))
a, c = Matrix(a_buffer, ROWS, COLUMNS), Matrix(c_buffer, COLUMNS, COLUMNS)


def syrk(on: int, _context: int) -> int:
    """Queues C = A^T A. ctypes hands a pointer over as a number, and would pass that on as a 32-bit int."""
    return int(gw.gw_syrk(c_void_p(on), GW_DOUBLE, GW_UPPER, c_double(1), byref(a), c_double(0), byref(c)))


timing = Timing()
check(gw.gw_time(queue, CFUNCTYPE(c_int, c_void_p, c_void_p)(syrk), None, None, byref(timing)))
check(gw.gw_download(queue, c_values, c_buffer, start, c_bytes))
check(gw.gw_queue_finish(queue))

print("C begins with", *c_values[:3])
print(f"median {timing.median_ns / 1e6:.3f} ms of {timing.samples} samples")
if timing.warnings:
    print(gw.gw_timing_warning_text(c_int64(timing.warnings)).decode())

gw.gw_buffer_release(a_buffer)
gw.gw_buffer_release(c_buffer)
gw.gw_queue_release(queue)
gw.gw_device_release(device)
