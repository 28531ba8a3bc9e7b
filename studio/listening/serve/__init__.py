"""The site on which listeners take a study."""
