"""Scores stance, retrieval and the whole pipeline through a gateway. docs/evaluation.md defines each measure.

`stance`, `retrieval` and `pipeline` each turn a gateway's answers into a `result.Evaluation`,
which `summary` and `report` show. Nothing here needs the `train` extra.
"""
