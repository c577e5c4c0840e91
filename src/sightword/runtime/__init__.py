"""What every network needs in order to run: int8 weights, ONNX Runtime, threads and a cache."""
