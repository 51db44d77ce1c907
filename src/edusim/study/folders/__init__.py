"""Result folders: what they hold, and how old ones are read."""
