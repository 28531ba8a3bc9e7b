"""A package, so that its tests share one browser and close it before the other tests start theirs."""
