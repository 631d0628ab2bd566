"""The methods, each stated as a textbook would."""
