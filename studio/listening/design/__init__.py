"""What an owner asks for: study files, the kinds of test, their wording, and who hears what in which order."""
