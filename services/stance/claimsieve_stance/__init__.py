"""The stance service: ONNX classifiers behind shared batches."""
