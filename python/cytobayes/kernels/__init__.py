"""The array-in, array-out layer. Importing it loads only NumPy.

Inputs may have any real dtype and any strides, and are copied only if they must be.
"""

from cytobayes.kernels.random import normals

__all__ = ["normals"]
