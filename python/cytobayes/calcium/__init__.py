"""When did each neuron fire, and which fire together?"""

import lazy_loader

# The stub beside this file lists the public names.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
