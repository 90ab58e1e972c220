"""When did each neuron fire, and which fire together?"""
