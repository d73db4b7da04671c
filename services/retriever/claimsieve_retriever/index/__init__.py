"""The in-memory indexes of a bank. None of them changes once it is built."""
