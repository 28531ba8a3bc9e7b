"""From ratings to screened means, tests, tables and figures, and the power of a study that is being planned.

`read_results` takes a study's own answers and `read_ratings` anyone's file. Both give `Ratings` for `analyze`.
"""
