"""The page of the papers: each one's claim, a pair to hear, and its figure beside ours."""
