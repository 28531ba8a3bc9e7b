"""The fast path on a CPU: ONNX Runtime runs a network's methods, with int8 matrix products.

The networks are so small that torch spends more time between their operations than in them. Nothing is defined twice:
each graph is exported from the method itself, and is used only while the method still computes the same.
"""
