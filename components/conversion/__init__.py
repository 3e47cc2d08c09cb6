"""A published model in other formats: ONNX, LiteRT and Keras."""
