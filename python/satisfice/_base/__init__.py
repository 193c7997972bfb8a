"""What any part may need: checks of arguments, limits, seeds and files."""
