"""The retriever service: the stored bank, its indexes, and ranking."""
