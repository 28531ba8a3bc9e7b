"""A package for each paper, with its declaration, its network, its equations and how it speaks; and what they share."""
