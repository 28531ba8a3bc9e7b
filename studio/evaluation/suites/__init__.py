"""The measurements. A suite is a function from a `Harness` to tables."""
