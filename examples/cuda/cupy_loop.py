"""Launches one CuPy kernel, named twice, 100 times."""

import cupy


def main() -> None:
    twice = cupy.ElementwiseKernel("float32 x", "float32 y", "y = 2 * x", "twice")
    data = cupy.ones(1 << 20, dtype=cupy.float32)
    for _ in range(100):
        twice(data, data)
    print(float(data[0]))


if __name__ == "__main__":
    main()
