"""From typed English to the words that are said."""
