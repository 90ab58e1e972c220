"""The machine's arithmetic limit."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

from timing import fastest

WIDTHS = {"avx512": ("v4", 16), "avx2": ("v3", 8)}  # the compiler's level, and lanes

_MULTIPLY_ADDS = """
typedef float vector __attribute__((vector_size(%d)));
float spin(long rounds, float factor) {
  vector sums[12];
  for (int i = 0; i < 12; ++i) sums[i] = (vector){0} + (float)i;
  while (rounds--) for (int i = 0; i < 12; ++i) sums[i] = sums[i] * factor + factor;
  for (int i = 1; i < 12; ++i) sums[0] += sums[i];
  float total = 0;
  for (unsigned lane = 0; lane < sizeof(vector) / 4; ++lane) total += sums[0][lane];
  return total;
}
"""


def peak_multiplies(target):
    """Float32 multiply-adds a second, from a loop that does nothing else."""
    level, lanes = WIDTHS[target]
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "spin.so")
        compiler = "cc", "-O3", f"-march=x86-64-{level}", "-shared", "-xc", "-", "-o", library
        subprocess.run(compiler, input=_MULTIPLY_ADDS % (4 * lanes), text=True, check=True)
        spin = ctypes.CDLL(str(library)).spin
        (seconds,) = fastest(lambda: spin(ctypes.c_long(10**7), ctypes.c_float(0.5)))
    return 10**7 * 12 * lanes / seconds
