"""This process and its surroundings: its messages, signals, environment and files."""
